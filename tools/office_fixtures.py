"""Writes the documents in tests/fixtures/office through LibreOffice, to each format that it exports.

The flat OpenDocument files there are the sources. After changing one, run this with its name.
"""

import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "tests" / "fixtures" / "office"
EXPORTS = {
    "lease.fodt": ("odt", "docx", "doc", "rtf", "html", "epub"),
    "notice.fodt": ("odt", "docx", "doc", "rtf"),
    "budget.fods": ("ods", "xlsx", "xls"),
    "talk.fodp": ("odp", "pptx"),
    "plan.fodg": ("odg",),
}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        office = ["soffice", f"-env:UserInstallation={Path(scratch).as_uri()}/profile", "--headless"]
        for source in sys.argv[1:] or EXPORTS:
            for kind in EXPORTS[source]:
                subprocess.run(
                    [*office, "--convert-to", kind, "--outdir", scratch, FOLDER / source], check=True
                )
                written = Path(scratch, source).with_suffix(f".{kind}")
                # Gzipped, so that no checkout changes a line end.
                (FOLDER / f"{written.name}.gz").write_bytes(gzip.compress(written.read_bytes(), mtime=0))


if __name__ == "__main__":
    main()
