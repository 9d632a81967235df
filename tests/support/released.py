"""A data folder as a released Rushlight wrote it. tests/fixtures/make_released_home.py made the archive."""

import os
import shutil
from contextlib import closing
from pathlib import Path

import apsw

from tests.support.real_models import real_home
from tests.support.server import copy_models

ARCHIVE = Path(__file__).parents[1] / "fixtures" / "released" / "bd47adb.zip"


def unpack_released(folder, *, with_its_folder):
    """Returns the data folder. Without its folder, the files of the store `docs` are nowhere to be found."""
    shutil.unpack_archive(ARCHIVE, folder)
    copy_models(real_home(), folder / "home")
    if with_its_folder:
        with closing(apsw.Connection(str(folder / "home" / "library.db"))) as records:
            for file_id, was in records.execute("SELECT id, path FROM files WHERE path NOT NULL").fetchall():
                path = folder / Path(os.fsdecode(was)).relative_to("/srv/example")
                update = "UPDATE files SET path = ?, modified_ns = ? WHERE id = ?"
                records.execute(update, (os.fsencode(path), path.stat().st_mtime_ns, file_id))
    return folder / "home"
