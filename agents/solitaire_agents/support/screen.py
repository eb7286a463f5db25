"""The width to which the commands hold what they print."""

import shutil
import textwrap

WIDEST = 120
"""In columns. It holds for a pipe, and for prose on a wider terminal."""
_NARROWEST = 60


def screen_width() -> int:
    return max(shutil.get_terminal_size((WIDEST, 0)).columns, _NARROWEST)


def wrapped(text: str, margin: int = 0, hanging: str = "") -> str:
    """On lines that leave `margin` columns free. A word, such as a path, stays whole so that it can be copied."""
    width = min(screen_width(), WIDEST) - margin
    return textwrap.fill(text, width, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False)
