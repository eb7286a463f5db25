"""A table as lines of words, for a reader that cannot follow columns."""

from collections import Counter
from collections.abc import Iterable

from solitaire_envs.core.cards import FACE_DOWN, card_name
from solitaire_envs.core.game import Game
from solitaire_envs.core.layout import Table, Zone
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Record
from solitaire_envs.render.scene import covering

_UNKNOWN = "??"


def legend(game: Game, options: Options) -> list[str]:
    """How to read the lines of `describe_table`."""
    lines = [
        "A card is its rank (A 2 3 4 5 6 7 8 9 T J Q K, where T is ten), then its suit "
        "(C clubs and S spades are black, D diamonds and H hearts are red).",
        "Each place is shown by name. A pile lists its bottom card first, so its last card is on top.",
    ]
    if any(zone.kind == "shape" for zone in game.zones):
        lines.append(
            "Overlapping cards are listed row by row, each as free or with the places whose cards cover it. "
            "A place whose card has left is not listed."
        )
    if any(zone.face_down for zone in game.zones):
        lines.append("Cards in brackets lie face down.")
    if game.hides_cards(options):
        lines.append(
            f"{_UNKNOWN} is one of the unseen cards, which are listed by rank, not in the order that they lie."
        )
    return lines


def describe_table(game: Game, options: Options, state: Record) -> list[str]:
    """All that the player knows of a state."""
    known = game.known_table(state, options)
    zones = game.zones_under(options)
    lines = [line for zone in zones for line in _describe_zone(zone, known)]
    if unseen := _cards_on(zones, game.read(state)) - _cards_on(zones, known):
        lines.append(f"Unseen cards: {_names(sorted(unseen.elements()))}")
    return lines + game.remarks(state)


def _describe_zone(zone: Zone, table: Table) -> list[str]:
    piles = table[zone.key]
    face_down = table[zone.face_down] if zone.face_down else [0] * len(piles)
    if zone.kind == "shape":
        return [_describe_in_shape(zone, table, index, face_down[index]) for index, pile in enumerate(piles) if pile]
    entries = [_describe_pile(zone, *each) for each in zip(zone.places, piles, face_down, strict=False)]
    per_line = zone.per_row if zone.kind in ("cells", "foundations") else 1
    return [", ".join(entries[first : first + per_line]) for first in range(0, len(entries), per_line)]


def _describe_in_shape(zone: Zone, table: Table, index: int, face_down: int) -> str:
    card = _names(table[zone.key][index])
    covers = covering(zone, table, index)
    state = f"covered by {' and '.join(covers)}" if covers else "free"
    return f"{zone.places[index]}: {f'[{card}]' if face_down else card}, {state}"


def _describe_pile(zone: Zone, place: str, cards: list[int], face_down: int) -> str:
    if not cards:
        return f"{place}: empty"
    if zone.kind == "foundations":
        return f"{place}: up to {card_name(cards[-1])}"
    if zone.kind == "heaps":
        return f"{place}: {card_name(cards[-1])} on top"
    if zone.kind == "stock":
        return f"{place}: {len(cards)} left, {_describe_stock(zone, cards)}"
    if face_down:
        return f"{place}: [{_names(cards[:face_down])}] {_names(cards[face_down:])}"
    return f"{place}: {_names(cards)}"


def _describe_stock(zone: Zone, cards: list[int]) -> str:
    if zone.top_up and set(cards[:-1]) == {FACE_DOWN}:
        return f"next {card_name(cards[-1])}, the others face down"
    return "face down" if set(cards) == {FACE_DOWN} else f"next first: {_names(cards[::-1])}"


def _cards_on(zones: Iterable[Zone], table: Table) -> Counter[int]:
    return Counter(card for zone in zones for pile in table[zone.key] for card in pile)


def _names(cards: Iterable[int]) -> str:
    return " ".join(_UNKNOWN if card == FACE_DOWN else card_name(card) for card in cards)
