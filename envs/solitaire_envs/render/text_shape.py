"""A shape as text. Each card is a small box under its place's name, and hides a corner of each card that it covers.

   +p0-+
   |KS |
+p1-+-+p2-+
|4H | |9C |
+---+ +---+
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from solitaire_envs.core.cards import FACE_DOWN, card_face, card_name
from solitaire_envs.render.ink import GREY, Colours, Text, coloured, colours_of, joined, plain
from solitaire_envs.render.scene import Spot
from solitaire_envs.render.shapes import folded_shape

COLUMN = 6
"""The characters from one column of cards to the next."""

_TIGHT_COLUMN = 5  # cards that touch, where that spares folding the shape
_CROWDED_COLUMN = 8  # where the cards of one row lie half a column apart, and must still show their faces
_TIER = 2  # lines from one row to the next, whose top edge hides a card's bottom edge
_INSIDE = 3  # characters between a card's sides
_CARD = _INSIDE + 2


class _Border(NamedTuple):
    top_left: str
    top_right: str
    bottom_left: str
    bottom_right: str
    across: str
    side: str


_PLAIN_BORDER = _Border(*"++++-|")
_FINE_BORDER = _Border(*"┌┐└┘─│")


class _Cell(NamedTuple):
    character: str
    colours: Colours | None = None


def draw_shape(shape: list[Spot], colour: bool, width: int) -> list[Text]:
    """The lines of a shape whose places are listed from the left, down to its lowest card."""
    column = _column_for(shape, width)
    lines = []
    for part in folded_shape(shape, _columns_within(width, column)):
        canvas: dict[tuple[int, int], _Cell] = {}
        for spot in sorted(part, key=lambda spot: spot.tier):
            for down, cells in enumerate(_box(spot, colour), start=_TIER * spot.tier):
                canvas |= {(down, across): cell for across, cell in enumerate(cells, start=int(column * spot.column))}
        lines += [*_lines_of(canvas), plain("")] if canvas else []
    return lines


def _column_for(shape: list[Spot], width: int) -> int:
    taken = {(spot.tier, spot.column) for spot in shape}
    if any((tier, left + 0.5) in taken for tier, left in taken):
        return _CROWDED_COLUMN
    fitting = (each for each in (COLUMN, _TIGHT_COLUMN) if shape[-1].column + 1 <= _columns_within(width, each))
    return next(fitting, COLUMN)


def _columns_within(width: int, column: int) -> float:
    """The last card needs only its own width."""
    return (width - _CARD) / column + 1


def _box(spot: Spot, colour: bool) -> list[list[_Cell]]:
    """A card's three lines. Of a place that the last move emptied, only the name shows."""
    if not spot.cards:
        return [[], _cells(f"{spot.name}*", None)] if spot.marked else []
    (card,) = spot.cards
    border = _FINE_BORDER if colour else _PLAIN_BORDER
    is_bracketed = spot.face_down and card != FACE_DOWN and not colour
    left, right = ("[", "]") if is_bracketed else (border.side, border.side)
    face = "#" * _INSIDE if card == FACE_DOWN else card_face(card) if colour else card_name(card)
    inside = colours_of(card, bool(spot.face_down), bool(spot.covered_by)) if colour else None
    edge = inside._replace(ink=GREY) if inside and card != FACE_DOWN else inside
    return [
        _cells(border.top_left + spot.name.ljust(_INSIDE, border.across) + border.top_right, edge),
        _cells(left, edge) + _cells(face.ljust(_INSIDE), inside) + _cells(right, edge),
        _cells(border.bottom_left + border.across * _INSIDE + border.bottom_right, edge),
    ]


def _cells(text: str, colours: Colours | None) -> list[_Cell]:
    return [_Cell(character, colours) for character in text]


def _lines_of(canvas: dict[tuple[int, int], _Cell]) -> Iterator[Text]:
    for line in range(max(down for down, _ in canvas) + 1):
        length = max((across + 1 for down, across in canvas if down == line), default=0)
        cells = [canvas.get((line, across), _Cell(" ")) for across in range(length)]
        pieces = [plain("")]
        for colours, alike in itertools.groupby(cells, key=lambda cell: cell.colours):
            text = "".join(cell.character for cell in alike)
            pieces.append(coloured(text, colours) if colours else plain(text))
        yield joined(pieces)
