"""Settings as people type them: `key=value`."""

import re
from typing import Any

_WORDS = {"true": True, "false": False, "none": None}
_DECIMAL = re.compile(r"[+-]?(\.\d+|\d+\.|0\d+)")  # numbers that people type and TOML lacks: .5, 5. and 05


def parse_value(text: str) -> Any:
    """The value in `key=value`: a TOML number, list or table; true, false or none in any case; or else the text."""
    from solitaire_envs.core.toml import parse_toml  # late, so that --help does not load the envs

    text = text.strip().strip("\"'")
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        # In brackets, a `#` cannot start a comment.
        (value,) = [float(text)] if _DECIMAL.fullmatch(text) else parse_toml(f"value = [{text}]")["value"]
    except ValueError:
        return text
    if isinstance(value, float) and value.is_integer():
        return int(value)  # so that steps=1e6 is a count
    return value if isinstance(value, int | float | list | dict) else text


def format_value(value: Any) -> str:
    """The inverse of `parse_value`."""
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def key_values(pairs: list[str] | None) -> dict[str, Any]:
    from solitaire_envs.core.errors import InputError, brief  # late, so that --help does not load the envs

    settings = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"Expected key=value, not {brief(pair)}.")
        settings[key.strip().lower().replace("-", "_")] = parse_value(value)
    return settings
