"""A game's table: which piles it has and where they lie. Positions and every picture follow from it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, TypeAlias

from solitaire_envs.core.cards import ACE, DECK, FULL_DECK, KING, SUIT_NAMES, card_name, make_card, parse_card
from solitaire_envs.core.errors import InputError, brief

DEALT_BASE = 0

Table: TypeAlias = dict[str, Any]
"""Each zone's piles, as lists of cards with the top card last (a stock's next card); and the game's tallies."""

Position: TypeAlias = dict[str, Any]
"""A table in the public notation: plain JSON data."""


@dataclass(frozen=True)
class Zone:
    """Piles of one kind, under one key of a position."""

    key: str
    kind: Literal["piles", "cells", "foundations", "stock", "waste", "reserve", "shape", "heaps"]
    """A shape's places hold a card each, and overlap. Heaps are squared piles, of which only the top card shows."""
    places: tuple[str, ...]
    """Each pile's name, as moves write it."""
    at: tuple[float, float]
    """The first pile's column and row, in cards."""
    most_cards: int = DECK
    """How many cards one pile can hold."""
    per_row: int = DECK
    face_down: str = ""
    """The key of the table that counts the face-down cards at the bottom of each pile, if there are any."""
    shown: int = 1
    """How many of a waste's top cards are spread out."""
    sized_by: str = ""
    """The option that says how many of the places are in use, if there is one."""
    suits: str = SUIT_NAMES
    """The suits of foundations. They share the places evenly, in this order."""
    offsets: tuple[tuple[float, int], ...] = ()
    """For each place of a shape: how many cards it lies to the right of `at`, and its row in the shape."""
    covered_by: tuple[tuple[int, ...], ...] = ()
    """For each place of a shape, the indices of the places that cover it."""
    top_up: bool = False
    """Whether a stock's next card lies face up."""
    base: int = ACE
    """The rank that starts each foundation; or DEALT_BASE, if the table has it under the key `base`."""


def to_position(zones: Sequence[Zone], tallies: Sequence[str], table: Table) -> Position:
    position: Position = {}
    for zone in zones:
        piles = [[card_name(card) for card in pile] for pile in table[zone.key]]
        match zone.kind:
            case "piles" | "heaps" | "reserve":
                position[zone.key] = piles
            case "cells" | "shape":
                position[zone.key] = [pile[0] if pile else None for pile in piles]
            case "foundations":
                position[zone.key] = _foundation_ranks(zone, piles)
            case "stock":
                position[zone.key] = piles[0][::-1]
            case "waste":
                position[zone.key] = piles[0]
    return position | {key: table[key] for key in tallies}


def to_table(zones: Sequence[Zone], tallies: Sequence[str], deck: Sequence[int], position: Any) -> Table:
    """Read a position, and check all that does not depend on the rules."""
    keys = [*(zone.key for zone in zones), *tallies]
    if not isinstance(position, Mapping) or set(position) != set(keys):
        given = f"the keys {brief(list(position))}" if isinstance(position, Mapping) else type(position).__name__
        raise InputError(f"A position is a dict with the keys {keys}; got {given}.")
    table = {zone.key: _read_zone(zone, position) for zone in zones}
    for card in Counter(_cards_on(table, list(table))) - Counter(deck):
        fault = "a duplicate card" if card in deck else "a card that is not in the game's deck"
        raise InputError(f"The position has {fault}: {card_name(card)} appears too often.")
    return table | {key: position[key] for key in tallies}


def require_every_card(table: Table, *keys: str, deck: Sequence[int] = FULL_DECK) -> None:
    """For games in which no card leaves the table. `keys` names the zones."""
    if missing := sorted((Counter(deck) - Counter(_cards_on(table, keys))).elements()):
        raise InputError(f"The position is missing {' '.join(map(card_name, missing))}.")


def foundation_cards(suit: int, base: int = ACE) -> list[int]:
    """Those of a full foundation, which goes on from King to Ace."""
    return [make_card(rank, suit) for rank in (*range(base, KING + 1), *range(ACE, base))]


def foundation_piles(heights: Iterable[int]) -> list[list[int]]:
    """The cards of four foundations that have reached these ranks."""
    return [foundation_cards(suit)[:height] for suit, height in enumerate(heights)]


def _cards_on(table: Table, keys: Sequence[str]) -> list[int]:
    return [card for key in keys for pile in table[key] for card in pile]


def _read_zone(zone: Zone, position: Mapping[str, Any]) -> list[list[int]]:
    value = position[zone.key]
    if zone.kind == "foundations":
        return _read_foundations(zone, value, position["base"] if zone.base == DEALT_BASE else zone.base)
    piles = [value] if zone.kind in ("stock", "waste") else _listed(zone.key, value)
    if len(piles) != len(zone.places):
        what = {"shape": "places", "heaps": "places", "reserve": "stacks"}.get(zone.kind, zone.kind)
        raise InputError(f"The {zone.key} must have {len(zone.places)} {what}, not {len(piles)}.")
    if zone.kind in ("cells", "shape"):
        return [[] if name is None else [parse_card(name)] for name in piles]
    cards = [[parse_card(name) for name in _listed(zone.key, pile)] for pile in piles]
    if (tallest := max(map(len, cards), default=0)) > zone.most_cards:
        raise InputError(f"A pile of the {zone.key} holds at most {zone.most_cards} cards, not {tallest}.")
    return [cards[0][::-1]] if zone.kind == "stock" else cards


def _foundation_ranks(zone: Zone, piles: list[list[str]]) -> dict[str, Any]:
    """For each suit its number of cards; or, if it has several foundations, their numbers from the highest down."""
    each = len(piles) // len(zone.suits)
    ranks = [sorted(map(len, piles[first : first + each]), reverse=True) for first in range(0, len(piles), each)]
    return {suit: listed if each > 1 else listed[0] for suit, listed in zip(zone.suits, ranks, strict=True)}


def _read_foundations(zone: Zone, value: Any, base: Any) -> list[list[int]]:
    if isinstance(base, bool) or not isinstance(base, Integral) or not ACE <= int(base) <= KING:
        raise InputError(f"The base must be a rank from {ACE} to {KING}, not {brief(base)}.")
    if not isinstance(value, Mapping) or set(value) != set(zone.suits):
        raise InputError(f"The {zone.key} must be a dict with the keys {', '.join(zone.suits)}, not {brief(value)}.")
    each = len(zone.places) // len(zone.suits)
    piles = []
    for suit in zone.suits:
        ranks = value[suit] if each > 1 else [value[suit]]
        if not isinstance(ranks, list | tuple) or len(ranks) != each:
            raise InputError(f"Suit {suit} has {each} foundations, so it needs a list of ranks, not {brief(ranks)}.")
        for rank in ranks:
            if isinstance(rank, bool) or rank not in range(KING + 1):
                raise InputError(f"Foundation {suit} must hold from 0 to {KING} cards, not {brief(rank)}.")
            piles.append(foundation_cards(SUIT_NAMES.index(suit), int(base))[: int(rank)])
    return piles


def _listed(key: str, value: Any) -> Sequence[Any]:
    if not isinstance(value, list | tuple):
        raise InputError(f"Expected a list in the {key}, not {brief(value)}.")
    return value
