"""TOML that users wrote."""

import tomllib
from typing import Any

_MOST_DOTS = 2_000


def parse_toml(text: str) -> dict[str, Any]:
    """Raises ValueError. A dotted key takes time by the square of its parts, so the dots are limited."""
    if text.count(".") > _MOST_DOTS:
        raise ValueError(f"it holds more than {_MOST_DOTS:,} dots")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("its lists are nested too deeply") from None
