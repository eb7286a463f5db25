"""The table of a removal game: where its places lie, and the way between a state and lists of cards."""

from dataclasses import replace

import numpy as np

from solitaire_envs.core.cards import DECK, FACE_DOWN, FULL_DECK, NO_CARD
from solitaire_envs.core.layout import Table, Zone
from solitaire_envs.games.language import Description
from solitaire_envs.games.removal import knowledge, rules, shapes
from solitaire_envs.games.removal.description import cards_in_stock, has_passes
from solitaire_envs.games.removal.moves import heap_names, pile_names, place_names
from solitaire_envs.games.removal.table import FIRST_HEAP, STACKS, TALON, lay
from solitaire_envs.games.unknown import UNKNOWN
from solitaire_envs.games.waste import check_pass
from solitaire_envs.jit.compiling import Record

_CHARACTERS_IN_A_CARD = 2  # of a shape
_WIDEST_ROW = 9  # of piles, if there are too many for one
_MOST_IN_ONE_ROW = 13


def zones_of(full: Description) -> tuple[Zone, ...]:
    """The shape lies at the top and the piles at the bottom, with the stock, the waste and the heaps between."""
    layout = [*_shape_zone(full), *_piles_zone(full)]
    widest = max(map(_width, layout), default=0)
    layout = [replace(zone, at=((widest - _width(zone)) / 2, zone.at[1])) for zone in layout]
    waste_width = 0 if full["stock"] != "waste" else 2 if full["draw"] == 3 else 1
    width = (full["stock"] != "none") + waste_width + len(heap_names(full))
    column = max(widest - width, 0) / 2
    zones = []
    if full["stock"] != "none":
        most_cards = _tallest_pile(full) if full["stock"] == "piles" else cards_in_stock(full)
        name = "s" if full["stock_top"] else "stock"
        zones.append(Zone("stock", "stock", (name,), (column, 1), most_cards, top_up=full["stock_top"]))
        column += 1
    if waste_width:
        zones.append(Zone("waste", "waste", ("w",), (column, 1), cards_in_stock(full), shown=full["draw"]))
    if full["heaps"]:
        zones.append(Zone("heaps", "heaps", heap_names(full), (column + waste_width, 1), DECK * full["decks"]))
    return *layout, *zones


def _width(zone: Zone) -> float:
    """In cards."""
    return max(column for column, _ in zone.offsets) + 1 if zone.offsets else zone.per_row


def _shape_zone(full: Description) -> list[Zone]:
    if not full["shape"]:
        return []
    zone = Zone(
        "shape",
        "shape",
        place_names(full),
        at=(0, 0),
        most_cards=1,
        per_row=len(place_names(full)),
        face_down="face_down_places" if full["covered_down"] else "",
        offsets=tuple((column / _CHARACTERS_IN_A_CARD, row) for row, column in shapes.places_of(full["shape"])),
        covered_by=tuple(shapes.covering(full["shape"])),
    )
    return [zone]


def _piles_zone(full: Description) -> list[Zone]:
    if not full["piles"]:
        return []
    count = len(full["piles"])
    zone = Zone(
        "tableau",
        "piles",
        pile_names(full),
        at=(0, 2),
        most_cards=_tallest_pile(full),
        per_row=count if count <= _MOST_IN_ONE_ROW else _WIDEST_ROW,
        face_down="face_down" if full["covered_down"] else "",
    )
    return [zone]


def _tallest_pile(full: Description) -> int:
    """Only a stock that is dealt to the piles makes them grow."""
    dealt = full["piles"]
    return sum(dealt) + cards_in_stock(full) if full["stock"] == "piles" else max(dealt)


def tallies_of(full: Description) -> tuple[str, ...]:
    return ("pass",) if has_passes(full) else ()


def read(state: Record) -> Table:
    cards = state.cards.tolist()
    starts = state.starts.tolist()
    stacks = [cards[starts[stack] : starts[stack + 1]] for stack in range(STACKS)]
    places = range(state.n_places)
    piles = range(state.n_piles)
    return {
        "shape": [[card] if card else [] for card in state.places[: state.n_places].tolist()],
        "tableau": stacks[: state.n_piles],
        "stock": [stacks[TALON][state.drawn :][::-1]],
        "waste": [stacks[TALON][: state.drawn]],
        "heaps": stacks[FIRST_HEAP : FIRST_HEAP + state.n_heaps],
        "face_down_places": [int(knowledge.is_face_down(state, place)) for place in places],
        "face_down": [knowledge.face_down_in(state, pile) for pile in piles],
        "pass": int(state.pass_number),
    }


def known(state: Record) -> Table:
    seen = np.array([state], state.dtype)[0]
    knowledge.forget_unknown(seen)
    for cards in seen.places, seen.cards:
        cards[cards == UNKNOWN] = FACE_DOWN
    return read(seen)


def write(state: Record, given: Table) -> None:
    """A card that the table lacks has left."""
    places: Table = {"shape": [], "tableau": [], "stock": [[]], "waste": [[]], "heaps": [], "pass": 1} | given
    check_pass(state, places["pass"])
    rules.clear_table(state)
    state.gone[list(FULL_DECK)] = state.decks
    for place, cards in enumerate(places["shape"]):
        state.places[place] = cards[0] if cards else NO_CARD
        state.gone[cards] -= 1
    talon = places["waste"][0] + places["stock"][0][::-1]
    for stack, cards in [*enumerate(places["tableau"]), (TALON, talon), *enumerate(places["heaps"], FIRST_HEAP)]:
        for card in cards:
            lay(state, stack, card)
            state.gone[card] -= 1
    rules.review_table(state)
    state.drawn = len(places["waste"][0])
    state.pass_number = places["pass"]
