"""Characters for a terminal, in the colours of cards."""

from collections.abc import Iterable
from typing import NamedTuple

from solitaire_envs.core.cards import FACE_DOWN, is_red

# Of a terminal's 256 colours.
GREY = 240
_RED = 160
_BLACK = 16
_WHITE = 231
_SHADE = 251
_BLUE = 25
_PALE_BLUE = 153


class Text(NamedTuple):
    """Characters, which may hold colour codes, and their width on screen."""

    characters: str
    width: int


class Colours(NamedTuple):
    ink: int
    paper: int


def colours_of(card: int, face_down: bool, covered: bool = False) -> Colours:
    """A card that is known but lies face down has its face on pale blue. A covered one is shaded."""
    if card == FACE_DOWN:
        return Colours(_WHITE, _BLUE)
    paper = _PALE_BLUE if face_down else _SHADE if covered else _WHITE
    return Colours(_RED if is_red(card) else _BLACK, paper)


def plain(text: str) -> Text:
    return Text(text, len(text))


def coloured(text: str, colours: Colours) -> Text:
    return Text(f"\x1b[38;5;{colours.ink};48;5;{colours.paper}m{text}\x1b[0m", len(text))


def joined(texts: Iterable[Text], gap: str = "") -> Text:
    characters, widths = zip(*texts, strict=True)
    return Text(gap.join(characters), sum(widths) + len(gap) * (len(widths) - 1))
