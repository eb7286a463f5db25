"""A table as text: each pile as a column, or as a line where columns would not fit the screen."""

import itertools

from solitaire_envs.core.cards import FACE_DOWN, card_face, card_name
from solitaire_envs.render.ink import Text, coloured, colours_of, joined, plain
from solitaire_envs.render.scene import Spot, rows_of
from solitaire_envs.render.text_shape import COLUMN, draw_shape

SCREEN = 100, 30
"""The characters across and the lines that a table may take, unless a terminal says otherwise."""


def draw_text(spots: list[Spot], colour: bool = False, screen: tuple[int, int] = SCREEN) -> str:
    """Each pile with its name, top card last. A star marks the last move, and brackets a known face-down card."""
    width, height = screen
    rows = rows_of(spots)
    lines = [line for row in rows for line in _draw_row(row, colour, width, is_compact=False)]
    if len(lines) > height or max(line.width for line in lines) > width:
        lines = [line for row in rows for line in _draw_row(row, colour, width, is_compact=True)]
    if coming := [_card(card, False, colour) for spot in spots for card in spot.coming]:
        lines += [*_wrapped("stock, next first: ", coming, width), plain("")]
    return "\n".join(line.characters for line in lines)


def _draw_row(row: list[Spot], colour: bool, width: int, is_compact: bool) -> list[Text]:
    if row[0].zone.kind == "shape":
        return draw_shape(row, colour, width)
    return _as_lines(row, colour, width) if is_compact else _as_columns(row, colour)


def _as_columns(row: list[Spot], colour: bool) -> list[Text]:
    columns = [[plain(_heading(spot)), *_cards(spot, colour)] for spot in row]
    starts = []
    free = 0
    for spot, column in zip(row, columns, strict=True):
        starts.append(max(int(spot.column * COLUMN), free))
        free = starts[-1] + max(cell.width for cell in column) + 1
    lines = []
    for cells in itertools.zip_longest(*columns):
        line = plain("")
        for start, cell in zip(starts, cells, strict=True):
            if cell:
                line = joined([line, plain(" " * (start - line.width)), cell])
        lines.append(Text(line.characters.rstrip(), line.width))
    return [*lines, plain("")]


def _as_lines(row: list[Spot], colour: bool, width: int) -> list[Text]:
    """A line for each pile of the tableau. The places that show few cards share one."""
    places = [
        joined([plain(_heading(spot)), *_cards(spot, colour), plain("")], " ") for spot in row if not _has_a_line(spot)
    ]
    lines = _wrapped("", places, width) if places else []
    for spot in row:
        if _has_a_line(spot):
            lines += _wrapped(_heading(spot).ljust(5), _cards(spot, colour), width)
    return [*lines, plain("")]


def _has_a_line(spot: Spot) -> bool:
    return spot.is_fanned and spot.zone.most_cards > 1


def _wrapped(heading: str, words: list[Text], width: int) -> list[Text]:
    lines = [joined([plain(heading), words[0]])]
    for word in words[1:]:
        if lines[-1].width + 1 + word.width <= width:
            lines[-1] = joined([lines[-1], word], " ")
        else:
            lines.append(joined([plain(" " * len(heading)), word]))
    return [Text(line.characters.rstrip(), line.width) for line in lines]


def _heading(spot: Spot) -> str:
    return f"{spot.name}*" if spot.marked else spot.name


def _cards(spot: Spot, colour: bool) -> list[Text]:
    cards = [_card(card, level < spot.face_down, colour) for level, card in enumerate(spot.showing)]
    if not cards:
        cards = [plain(f"({spot.awaited_rank})" if spot.awaited_rank else "--")]
    if spot.zone.kind == "stock":
        cards[0] = joined([cards[0], plain(f"({len(spot.cards)})".ljust(4))])
    return cards


def _card(card: int, face_down: bool, colour: bool) -> Text:
    if not colour:
        return plain("##" if card == FACE_DOWN else f"[{card_name(card)}]" if face_down else card_name(card))
    return coloured(" ## " if card == FACE_DOWN else f"{card_face(card):>3} ", colours_of(card, face_down))
