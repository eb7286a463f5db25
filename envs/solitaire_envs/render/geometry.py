"""Where each card of a scene lies, in pixels. Pictures and web pages share it."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from solitaire_envs.core.cards import DECK, FACE_DOWN
from solitaire_envs.core.layout import Zone
from solitaire_envs.render.scene import FANNED, Spot, rows_of
from solitaire_envs.render.shapes import folded_shape, width_of

Point: TypeAlias = tuple[int, int]

CARD_SIZE = _WIDTH, _HEIGHT = 56, 78
SMALL_CARD_SIZE = _SMALL_WIDTH, _SMALL_HEIGHT = 30, 42
_ROW = 100
_MARGIN = 12
_LABEL = 18
_BASELINE = 5  # of a label, above the bottom of its room
_TIER = 40  # between a shape's rows. It is over half a card, so a card overlaps just those that it covers

# Between the cards of a pile.
_FAN = 21
_TIGHT_FAN = 18
_SMALL_FAN = 16
_BACKS_FAN = 9

_VIDEO_BLOCK = 16  # encoders want a frame's sides to be multiples of this
_STOCK_SPREAD = 38  # between the cards of an open stock
_WASTE_SPREAD = 33

# A frame has room for the tallest possible pile if that is at most the first of these; else for a usual one.
_ALWAYS_FITS = 19
_USUAL_WITH_ONE_DECK = 13
_USUAL_WITH_TWO_DECKS = 21


class Grid(NamedTuple):
    """How a table is set out across."""

    card_width: int
    column_width: int
    columns: float
    """A row that is wider is folded."""


WIDE = Grid(_WIDTH, 64, math.inf)
_FOLDED = Grid(_WIDTH, 64, 8)
_NARROW = Grid(38, 41, 10)


class Card(NamedTuple):
    card: int
    at: Point
    face_down: bool = False
    size: Point = CARD_SIZE
    covered: bool = False
    """In a shape, whether it is not yet free."""


class Pile(NamedTuple):
    label: str
    label_at: Point
    """The middle of its baseline."""
    slot: Point | None
    """The corner of the outline that lies under the cards. A shape's places have none."""
    cards: tuple[Card, ...]
    """In drawing order."""
    mark: Card | None
    """The card, or empty place, that the last move touched."""
    awaited_rank: str = ""
    """What is written into an empty foundation."""


class Arrangement(NamedTuple):
    size: Point
    piles: list[Pile]
    """In drawing order."""


def arrange(spots: list[Spot]) -> Arrangement:
    """One position, on a table whose size is the same for every position of the game."""
    room: dict[str, int] = {}
    for row in rows_of(spots):
        room |= {spot.name: max(_usual_room(beside.zone) for beside in row) for spot in row}
    return _arrange([spots], room, WIDE)[0]


def arrange_game(scenes: Sequence[list[Spot]], grid: Grid = WIDE) -> list[Arrangement]:
    """A whole game, on a table just tall enough for its tallest pile."""
    room = {same[0].name: max(_levels(spot)[-1] for spot in _changes(same)) for same in zip(*scenes, strict=True)}
    return _arrange(scenes, room, grid)


def phone_grid(spots: list[Spot]) -> Grid:
    """Narrow cards for a wide shape, or where they keep the piles on one row. A second would lie below the tallest."""
    for row in rows_of(spots):
        piles = sum(spot.zone.kind == "piles" for spot in row)
        if row[0].zone.kind == "shape" and width_of(row) > _FOLDED.columns:
            return _NARROW
        if piles and any(_FOLDED.columns < columns <= _NARROW.columns for columns in (piles, width_of(row))):
            return _NARROW
    return _FOLDED


def _changes(history: Sequence[Spot]) -> Iterator[Spot]:
    """One place through a game, without the moves that left it as it was."""
    return (spot for spot, _ in itertools.groupby(history))


def _arrange(scenes: Sequence[list[Spot]], room: Mapping[str, int], grid: Grid) -> list[Arrangement]:
    """`room` says how far below its first card each pile's last may lie."""
    corners = _corners(scenes[0], room, grid)
    width = max(corners[spot.name][0] + _spread(spot) for spot in scenes[0]) + grid.card_width + _MARGIN
    height = max(corners[spot.name][1] + _depth(spot, room) for spot in scenes[0]) + _HEIGHT + _MARGIN
    histories = list(zip(*scenes, strict=True))
    piles = [_piles_of(history, corners, room, grid) for history in histories]
    for history in histories:
        if history[0].zone.kind == "stock" and history[0].is_open:
            per_row = (width - 2 * _MARGIN - grid.card_width) // _STOCK_SPREAD + 1
            top = height + _LABEL
            piles.append([_open_stock(spot, top, per_row, grid) for spot in history])
            height = top + (history[0].zone.most_cards - 1) // per_row * _FAN + _HEIGHT + _MARGIN
    size = _fit_for_video(width), _fit_for_video(height)
    return [Arrangement(size, list(table)) for table in zip(*piles, strict=True)]


def _piles_of(history: Sequence[Spot], corners: Mapping[str, Point], room: Mapping[str, int], grid: Grid) -> list[Pile]:
    """One place through a game. It is laid out anew only when it changes."""
    piles = []
    for spot, same in itertools.groupby(history):
        piles += [_pile(spot, corners[spot.name], room[spot.name], grid)] * len(list(same))
    return piles


def _fit_for_video(pixels: int) -> int:
    return math.ceil(pixels / _VIDEO_BLOCK) * _VIDEO_BLOCK


def _open_stock(spot: Spot, top: int, per_row: int, grid: Grid) -> Pile:
    cards = []
    for i, card in enumerate(spot.coming):
        row, column = divmod(i, per_row)
        cards.append(Card(card, (_MARGIN + column * _STOCK_SPREAD, top + row * _FAN), size=(grid.card_width, _HEIGHT)))
    return Pile("next", _label_above((_MARGIN, top), grid), (_MARGIN, top), tuple(cards), None)


def _corners(spots: list[Spot], room: Mapping[str, int], grid: Grid) -> dict[str, Point]:
    corners = {}
    top = _MARGIN + _LABEL
    for row in rows_of(spots):
        for line in _lines(row, grid):
            for spot, left in line:
                corners[spot.name] = _MARGIN + left, top + spot.tier * _TIER
            top += _ROW + max(spot.tier * _TIER + _depth(spot, room) for spot, _ in line)
    return corners


def _depth(spot: Spot, room: Mapping[str, int]) -> int:
    """What a place needs below its first card."""
    return _LABEL if spot.zone.kind == "shape" else room[spot.name]


def _lines(row: list[Spot], grid: Grid) -> list[list[tuple[Spot, int]]]:
    """A row on as many lines as it needs, with each place's distance from the left."""
    if row[0].zone.kind == "shape":
        lines = folded_shape(row, grid.columns)
        return [[(spot, round(spot.column * grid.column_width)) for spot in line] for line in lines]
    if row[-1].column + 1 <= grid.columns:
        return [list(_side_by_side(row, grid.column_width, grid.card_width))]
    return [list(_side_by_side(line, 0, grid.column_width)) for line in _folded(row, grid)]


def _side_by_side(line: list[Spot], column_width: int, least_step: int) -> Iterator[tuple[Spot, int]]:
    """Each place in its column, unless the one before needs that room. Columns of no width close all gaps."""
    free = 0
    for spot in line:
        left = max(round(spot.column * column_width), free)
        yield spot, left
        free = left + _spread(spot) + least_step


def _folded(row: list[Spot], grid: Grid) -> list[list[Spot]]:
    """A row without its gaps, on as few lines as it needs: a line for each zone if that will do, else equal ones."""
    columns = len(row) + math.ceil(sum(map(_spread, row)) / grid.column_width)
    count = math.ceil(columns / grid.columns)
    if count > 1:
        last_zone = [spot for spot in row if spot.zone is row[-1].zone]
        rest = row[: -len(last_zone)]
        if rest and max(len(last_zone), columns - len(last_zone)) <= grid.columns:
            is_tall = rest[0].is_fanned and rest[0].zone.most_cards > _ALWAYS_FITS  # a reserve, which then goes below
            return [last_zone, rest] if is_tall else [rest, last_zone]
    per_line = math.ceil(len(row) / count)
    return [row[first : first + per_line] for first in range(0, len(row), per_line)]


def _spread(spot: Spot) -> int:
    """How far right of its first card a place's last may lie."""
    return (spot.zone.shown - 1) * _WASTE_SPREAD


def _usual_room(zone: Zone) -> int:
    if zone.kind not in FANNED:
        return 0
    if zone.most_cards <= _ALWAYS_FITS:
        return _FAN * (zone.most_cards - 1)
    usual = _USUAL_WITH_ONE_DECK if zone.most_cards <= DECK else _USUAL_WITH_TWO_DECKS
    return _FAN * (usual - 1)


def _levels(spot: Spot) -> list[int]:
    """How far down each card lies, given all the room that it wants."""
    fanned = spot.cards[:-1] if spot.is_fanned else ()
    return [0, *itertools.accumulate(_BACKS_FAN if card == FACE_DOWN else _FAN for card in fanned)]


def _pile(spot: Spot, corner: Point, room: int, grid: Grid) -> Pile:
    x, y = corner
    levels = _levels(spot)
    size = grid.card_width, _HEIGHT
    if not spot.is_fanned:
        points = [(x + i * _WASTE_SPREAD, y) for i in range(len(spot.showing))]
    elif levels[-1] * _TIGHT_FAN <= room * _FAN:
        points = [(x, y + (round(level * room / levels[-1]) if levels[-1] > room else level)) for level in levels]
    else:  # squeezed any further, ranks could not be read: two columns of small cards, the left one first
        size = SMALL_CARD_SIZE
        half = math.ceil(len(levels) / 2)
        step = min(_SMALL_FAN, (room + _HEIGHT - _SMALL_HEIGHT) / (half - 1))
        points = [(x - 2 + i // half * _SMALL_WIDTH, y + round(i % half * step)) for i in range(len(levels))]
    covered = bool(spot.covered_by)
    cards = tuple(Card(card, points[i], i < spot.face_down, size, covered) for i, card in enumerate(spot.showing))
    top = cards[-1] if cards else Card(FACE_DOWN, corner, size=size)
    mark = top if spot.marked else None
    if spot.zone.kind == "shape":  # the cards that it covers lie above it
        return Pile(spot.label, _label_above((x, y + _HEIGHT + _LABEL), grid), None, cards, mark)
    return Pile(spot.label, _label_above(corner, grid), corner, cards, mark, spot.awaited_rank)


def _label_above(corner: Point, grid: Grid) -> Point:
    return corner[0] + grid.card_width // 2, corner[1] - _BASELINE
