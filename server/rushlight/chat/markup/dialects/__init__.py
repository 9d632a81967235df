"""One module a model family. Each exports `DIALECT`, and is found without being listed anywhere."""

import importlib
import pkgutil

from rushlight.chat.markup.dialect import Dialect
from rushlight.chat.markup.prompted import Prompted


def choose_dialect(template_source: str) -> Dialect:
    for module in pkgutil.iter_modules(__path__):
        dialect: Dialect = importlib.import_module(f"{__name__}.{module.name}").DIALECT
        if dialect.recognises(template_source):
            return dialect
    return Prompted()
