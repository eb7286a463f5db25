"""What a player sees of a table. Text, pictures and web pages all draw this, so none can show more."""

import itertools
import string
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from solitaire_envs.core.cards import ACE, FACE_DOWN, SUIT_NAMES, card_face, make_card
from solitaire_envs.core.game import Game
from solitaire_envs.core.layout import Table, Zone
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Record

FANNED = "piles", "reserve"
"""The kinds of zone that show an edge of every card."""


class Spot(NamedTuple):
    """One place on the table, with its cards."""

    name: str
    cards: tuple[int, ...]
    """Top card last. A hidden one is FACE_DOWN."""
    face_down: int
    """How many cards at the bottom lie face down. Under open rules the player knows them all the same."""
    covered_by: tuple[str, ...]
    """In a shape, the places whose cards still lie on this one's."""
    zone: Zone
    column: float
    row: float
    """A whole shape takes one row, as a tall pile does."""
    tier: int
    """In a shape, the row within it."""
    is_open: bool
    """Whether the rules in force hide nothing."""
    base: int = ACE
    """The rank with which a foundation starts."""
    marked: bool = False
    """Whether the last move involved it."""

    @property
    def is_fanned(self) -> bool:
        return self.zone.kind in FANNED

    @property
    def awaited_rank(self) -> str:
        """For an empty foundation that does not start with an Ace, the rank that it starts with."""
        is_waiting = self.zone.kind == "foundations" and not self.cards and self.base != ACE
        return card_face(make_card(self.base, 0))[:-1] if is_waiting else ""

    @property
    def label(self) -> str:
        """A shape has room only for the names of its free cards."""
        if self.zone.kind == "shape":
            return self.name if self.cards and not self.covered_by else ""
        if self.zone.kind == "stock":
            return f"{self.name} ({len(self.cards)})" if self.zone.top_up else f"{self.name} {len(self.cards)}"
        return self.name

    @property
    def showing(self) -> tuple[int, ...]:
        """The cards of which at least an edge can be seen."""
        return self.cards if self.is_fanned else self.cards[-self.zone.shown :]

    @property
    def coming(self) -> tuple[int, ...]:
        """The cards of an open stock, next first."""
        return self.cards[::-1] if self.zone.kind == "stock" and self.is_open else ()


def scene(game: Game, options: Options, state: Record, last_action: int | None = None) -> list[Spot]:
    """Every place of the table, as the player knows it. A shape's places come before those that cover them."""
    table = game.known_table(state, options)
    is_open = not game.hides_cards(options)
    spots = [spot for zone in game.zones_under(options) for spot in _spots_of(zone, table, is_open)]
    return spots if last_action is None else with_marks(spots, game.action_places(last_action))


def with_marks(spots: list[Spot], named: Sequence[str]) -> list[Spot]:
    """Mark the places that a move names. One that names none has dealt from the stock."""

    def is_meant(spot: Spot) -> bool:
        return any(stands_for(word, spot.name) for word in named) if named else spot.zone.kind == "stock"

    return [spot._replace(marked=True) if is_meant(spot) else spot for spot in spots]


def stands_for(word: str, place: str) -> bool:
    """Whether a move's source or target can mean this place. "f" is any foundation, and "c" any cell."""
    return word in (place, place.rstrip(string.digits + SUIT_NAMES))


def covering(zone: Zone, table: Table, index: int) -> tuple[str, ...]:
    """The places of a shape whose cards still lie on the one at `index`."""
    return tuple(zone.places[other] for other in zone.covered_by[index] if table[zone.key][other])


def rows_of(spots: list[Spot]) -> list[list[Spot]]:
    """From the top, and each from the left. A shape shares its row with nothing."""

    def row_of(spot: Spot) -> tuple[float, bool]:
        return spot.row, spot.zone.kind != "shape"

    ordered = sorted(spots, key=lambda spot: (row_of(spot), spot.column))
    return [list(row) for _, row in itertools.groupby(ordered, key=row_of)]


def _spots_of(zone: Zone, table: Table, is_open: bool) -> Iterator[Spot]:
    left, top = zone.at
    base = table.get("base", ACE)
    for index, (name, pile) in enumerate(zip(zone.places, table[zone.key], strict=True)):
        cards = _in_closed_stock(zone, pile) if zone.kind == "stock" and not is_open else tuple(pile)
        face_down = table[zone.face_down][index] if zone.face_down else 0
        if zone.kind == "shape":
            column, tier = zone.offsets[index]
            yield Spot(name, cards, face_down, covering(zone, table, index), zone, left + column, top, tier, is_open)
        else:
            row, column = divmod(index, zone.per_row)
            yield Spot(name, cards, face_down, (), zone, left + column, top + row, 0, is_open, base)


def _in_closed_stock(zone: Zone, pile: list[int]) -> tuple[int, ...]:
    """Even the cards that the player remembers lie face down."""
    face_up = pile[-1:] if zone.top_up else []
    return (*[FACE_DOWN] * (len(pile) - len(face_up)), *face_up)
