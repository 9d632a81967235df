"""Gathers settings from overrides, then `RUSHLIGHT_*` variables, then a TOML file."""

import difflib
import os
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from rushlight.errors import RushlightError
from rushlight.settings import Section, Settings

_PREFIX = "RUSHLIGHT_"


class _FromEnvironment(BaseSettings, Settings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_nested_delimiter="__", env_ignore_empty=True)


def load_settings(config: Path | None = None, **overrides: Any) -> Settings:
    """`config` defaults to `config.toml` in the data folder. An override of None is no override."""
    given = _merge(_read_environment(), overrides)
    default_config = _validate({"home": given["home"]} if "home" in given else {}).home / "config.toml"
    if config is None and os.path.isfile(default_config):  # noqa: PTH113 - `is_file` raises if it may not look
        config = default_config
    return _validate(_merge(_read_file(config) if config else {}, given))


def setting_names(section: type[Section] = Settings, prefix: str = "") -> Iterator[str]:
    for name, field in section.model_fields.items():
        if isinstance(field.default, Section):
            yield from setting_names(type(field.default), f"{prefix}{name}.")
        else:
            yield prefix + name


def _read_environment() -> dict[str, Any]:
    for variable in os.environ:
        name = variable.upper().removeprefix(_PREFIX).lower().replace("__", ".")
        if variable.upper().startswith(_PREFIX) and name.split(".")[0] not in Settings.model_fields:
            raise _bad_setting(f"{variable} is not a setting{_suggestion(name)}")
    try:
        return EnvSettingsSource(_FromEnvironment)()
    except SettingsError as error:
        raise _bad_setting(f'{error}. A list or a table is written as JSON, such as ["a", "b"]') from None


def _read_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise _bad_setting(f"{path} cannot be read: {error}") from None


def _merge(lower: Mapping[str, Any], higher: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(lower)
    for key, value in higher.items():
        below = merged.get(key, {})
        if isinstance(value, Mapping) and isinstance(below, Mapping):
            merged[key] = _merge(below, value)
        elif value is not None and not (isinstance(value, Mapping) and not _merge({}, value)):
            merged[key] = value
    return merged


def _validate(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        name = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            raise _bad_setting(f"{name} is not a setting{_suggestion(name)}") from None
        raise _bad_setting(f"Bad setting {name}: {problem['msg'].removeprefix('Value error, ')}") from None


def _suggestion(name: str) -> str:
    names = list(setting_names())
    close = [known for known in names if known.endswith(f".{name}")] or difflib.get_close_matches(name, names)
    if not close:
        return ""
    return f" (did you mean {close[0]}, or {_PREFIX}{close[0].upper().replace('.', '__')} as a variable?)"


def _bad_setting(problem: str) -> RushlightError:
    return RushlightError("invalid_request", f"{problem}. docs/settings.md lists every setting.")
