"""The table of a described game: where its places lie, and the way between a state and lists of cards."""

import math

import numpy as np

from solitaire_envs.core.cards import ACE, DECK, FACE_DOWN, KING, RANKS, SUIT_NAMES, SUITS, make_card
from solitaire_envs.core.errors import InputError, brief, whole_number
from solitaire_envs.core.layout import DEALT_BASE, Table, Zone, foundation_cards, require_every_card
from solitaire_envs.games.building import dealing, knowledge, table
from solitaire_envs.games.building.description import DEALT, cards_in_stock
from solitaire_envs.games.building.moves import cell_names, pile_names, reserve_names
from solitaire_envs.games.language import Description
from solitaire_envs.games.unknown import UNKNOWN
from solitaire_envs.games.waste import check_pass
from solitaire_envs.jit.compiling import Record

SUITS_IN_PLAY = {1: "S", 2: "HS", 4: SUIT_NAMES}
_USUAL_WIDTH = 10  # in cards
_WIDEST = 13
_WIDEST_WITH_A_RESERVE = 12
_RESERVE_IN_A_ROW = 8
_BESIDE_THE_RESERVE = 0.5


def foundations_of(full: Description) -> list[int]:
    """How many foundations each suit has."""
    each = SUITS * full["decks"] // full["suits"]
    return [each if suit in SUITS_IN_PLAY[full["suits"]] else 0 for suit in SUIT_NAMES]


def deck_of(foundations: list[int]) -> tuple[int, ...]:
    """A set from Ace to King for each foundation."""
    suits = [suit for suit, count in enumerate(foundations) for _ in range(count)]
    return tuple(make_card(rank + 1, suit) for suit in suits for rank in range(RANKS))


def zones_of(full: Description) -> tuple[Zone, ...]:
    """The stock, the waste and the cells lie above the piles on the left, and the foundations on the right.

    Where they would be much wider than the piles, the foundations get a row of their own. The reserve lies to the left
    of the piles if there is room, and else above them.
    """
    suits = SUITS_IN_PLAY[full["suits"]]
    each = max(foundations_of(full))
    foundations = tuple(f"f{suit}{twin if each > 1 else ''}" for suit in suits for twin in range(each))
    waste_width = 2 if full["draw"] == 3 else 1
    stock_width = {"none": 0, "piles": 1, "waste": 1 + waste_width}[full["stock"]]
    left_width = stock_width + full["cells"]
    reserve = full["reserve"] or []
    piles = len(full["piles"])
    lies_beside = 0 < len(reserve) <= _WIDEST_WITH_A_RESERVE - piles
    first_pile = len(reserve) + _BESIDE_THE_RESERVE if lies_beside else 0
    piles_in_a_row = piles if piles <= _WIDEST else math.ceil(piles / 2)
    width = first_pile + piles_in_a_row
    row = 1 if left_width + len(foundations) > max(width, _USUAL_WIDTH) else 0
    per_row = len(reserve) if lies_beside else max(piles_in_a_row, _RESERVE_IN_A_ROW)
    reserve_rows = 0 if lies_beside else math.ceil(len(reserve) / per_row)
    column = max(width - len(foundations), 0 if row else left_width)
    face_down = "face_down" if full["face_down"] else ""
    talon = cards_in_stock(full | {"aces_first": False, "base": ACE})

    at = first_pile, row + 1 + reserve_rows
    zones = [Zone("tableau", "piles", pile_names(full), at, DECK * full["decks"], piles_in_a_row, face_down)]
    if reserve:
        counts = "reserve_face_down" if full["reserve_down"] else ""
        zones.append(Zone("reserve", "reserve", reserve_names(full), (0, row + 1), max(reserve), per_row, counts))
    if full["stock"] != "none":
        zones.append(Zone("stock", "stock", ("stock",), at=(0, row), most_cards=talon))
    if full["stock"] == "waste":
        zones.append(Zone("waste", "waste", ("w",), at=(1, row), most_cards=talon, shown=full["draw"]))
    if full["cells"]:
        zones.append(Zone("cells", "cells", cell_names(full), at=(stock_width, row), most_cards=1))
    base = DEALT_BASE if full["base"] == DEALT else full["base"]
    zones.append(Zone("foundations", "foundations", foundations, at=(column, 0), suits=suits, base=base))
    return tuple(zones)


def tallies_of(full: Description) -> tuple[str, ...]:
    applies = {"face_down": full["face_down"], "pass": full["stock"] == "waste", "base": full["base"] == DEALT}
    return tuple(key for key in applies if applies[key])


def reserve_hides_cards(full: Description) -> bool:
    return full["reserve_down"] and max(full["reserve"]) > 1


def read(state: Record) -> Table:
    cards = state.cards.tolist()
    starts = state.starts.tolist()
    raised = state.raised.tolist()
    stacks = [cards[starts[stack] : starts[stack + 1]] for stack in range(state.n_stacks)]
    base = {"base": int(state.base_rank)} if state.deals_base or state.base_rank != ACE else {}
    talon = cards[starts[table.TALON] : starts[table.TALON + 1]]
    return {
        "tableau": stacks[: state.n_piles],
        "reserve": stacks[state.n_piles :],
        "stock": [talon[state.drawn :][::-1]],
        "waste": [talon[: state.drawn]],
        "cells": [[card] if card else [] for card in state.cell[: state.n_cells].tolist()],
        "foundations": [
            [card for card in foundation_cards(suit, int(state.base_rank)) if raised[card] > twin]
            for suit in range(SUITS)
            for twin in range(state.foundations[suit])
        ],
        "face_down": state.face_down[: state.n_piles].tolist(),
        "pass": int(state.pass_number),
        "reserve_face_down": state.face_down[state.n_piles : state.n_stacks].tolist(),
    } | base


def known(state: Record) -> Table:
    seen = np.array([state], state.dtype)[0]
    knowledge.forget_unknown(seen)
    seen.cards[seen.cards == UNKNOWN] = FACE_DOWN
    return read(seen)


def write(state: Record, given: Table) -> None:
    empty_places: Table = {"reserve": [], "stock": [[]], "waste": [[]], "cells": []}
    places: Table = empty_places | {"pass": 1, "face_down": [0] * state.n_piles, "base": state.base_rank} | given
    deck = deck_of(state.foundations.tolist())
    require_every_card(places, "tableau", "reserve", "stock", "waste", "cells", "foundations", deck=deck)
    _check_counts(state, places)
    dealing.clear_table(state)
    talon = places["waste"][0] + places["stock"][0][::-1]
    for pile, cards in [*enumerate(places["tableau"] + places["reserve"]), (table.TALON, talon)]:
        table.lay(state, pile, len(cards), np.array(cards, np.int8))
    for cell, cards in enumerate(places["cells"]):
        state.cell[cell] = sum(cards)
    for cards in places["foundations"]:
        state.raised[cards] += 1
    state.base_rank = places["base"]
    table.review_foundations(state)
    state.face_down[: state.n_piles] = places["face_down"]
    for stack in range(state.n_piles, state.n_stacks):
        state.face_down[stack] = dealing.face_down_in_reserve(state, stack)
    state.drawn = len(places["waste"][0])
    state.pass_number = places["pass"]


def _check_counts(state: Record, places: Table) -> None:
    counts = places["face_down"]
    if not isinstance(counts, list | tuple) or len(counts) != state.n_piles:
        raise InputError(f"face_down must be a list of {state.n_piles} counts, not {brief(counts)}.")
    for pile, (cards, count) in enumerate(zip(places["tableau"], counts, strict=True)):
        if whole_number("A count of face-down cards", count, least=0) > (most := max(len(cards) - 1, 0)):
            raise InputError(f"Pile {pile} can have at most {most} face-down cards, not {count}.")
    check_pass(state, places["pass"])
    if state.by_runs and any(len(cards) not in (0, KING) for cards in places["foundations"]):
        raise InputError(f"These foundations take only whole runs, so each holds 0 or {KING} cards.")
