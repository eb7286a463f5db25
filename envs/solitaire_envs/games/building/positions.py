"""The table of a described game: where its places lie, and the way between a state and lists of cards."""

import numpy as np

from solitaire_envs.core.cards import DECK, FACE_DOWN, KING, RANKS, SUIT_NAMES, SUITS, make_card
from solitaire_envs.core.errors import InputError, brief, whole_number
from solitaire_envs.core.layout import Table, Zone, require_every_card
from solitaire_envs.games.building import knowledge, rules, table
from solitaire_envs.games.building.description import cards_in_stock
from solitaire_envs.games.building.moves import cell_names, pile_names
from solitaire_envs.games.language import Description
from solitaire_envs.games.unknown import UNKNOWN
from solitaire_envs.games.waste import check_pass
from solitaire_envs.jit.compiling import Record

SUITS_IN_PLAY = {1: "S", 2: "HS", 4: SUIT_NAMES}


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

    Where they would be much wider than the piles, the foundations get a row of their own.
    """
    suits = SUITS_IN_PLAY[full["suits"]]
    each = max(foundations_of(full))
    foundations = tuple(f"f{suit}{twin if each > 1 else ''}" for suit in suits for twin in range(each))
    waste_width = 2 if full["draw"] == 3 else 1
    stock_width = {"none": 0, "piles": 1, "waste": 1 + waste_width}[full["stock"]]
    left_width = stock_width + full["cells"]
    width = len(full["piles"])
    row = 1 if left_width + len(foundations) > max(width, 10) else 0
    column = max(width - len(foundations), 0 if row else left_width)
    face_down = "face_down" if full["face_down"] else ""
    talon = cards_in_stock(full | {"aces_first": False})

    zones = [Zone("tableau", "piles", pile_names(full), (0, row + 1), DECK * full["decks"], face_down=face_down)]
    if full["stock"] != "none":
        zones.append(Zone("stock", "stock", ("stock",), at=(0, row), most_cards=talon))
    if full["stock"] == "waste":
        zones.append(Zone("waste", "waste", ("w",), at=(1, row), most_cards=talon, shown=full["draw"]))
    if full["cells"]:
        zones.append(Zone("cells", "cells", cell_names(full), at=(stock_width, row), most_cards=1))
    zones.append(Zone("foundations", "foundations", foundations, at=(column, 0), suits=suits))
    return tuple(zones)


def tallies_of(full: Description) -> tuple[str, ...]:
    return tuple(
        key for key, applies in (("face_down", full["face_down"]), ("pass", full["stock"] == "waste")) if applies
    )


def read(state: Record) -> Table:
    cards = state.cards.tolist()
    starts = state.starts.tolist()
    raised = state.raised.tolist()
    talon = cards[starts[table.TALON] : starts[table.TALON + 1]]
    return {
        "tableau": [cards[starts[pile] : starts[pile + 1]] for pile in range(state.n_piles)],
        "stock": [talon[state.drawn :][::-1]],
        "waste": [talon[: state.drawn]],
        "cells": [[card] if card else [] for card in state.cell[: state.n_cells].tolist()],
        "foundations": [
            [card for card in range(make_card(1, suit), make_card(KING + 1, suit), SUITS) if raised[card] > twin]
            for suit in range(SUITS)
            for twin in range(state.foundations[suit])
        ],
        "face_down": state.face_down[: state.n_piles].tolist(),
        "pass": int(state.pass_number),
    }


def known(state: Record) -> Table:
    seen = np.array([state], state.dtype)[0]
    knowledge.forget_unknown(seen)
    seen.cards[seen.cards == UNKNOWN] = FACE_DOWN
    return read(seen)


def write(state: Record, given: Table) -> None:
    places: Table = {"stock": [[]], "waste": [[]], "cells": [], "pass": 1, "face_down": [0] * state.n_piles} | given
    deck = deck_of(state.foundations.tolist())
    require_every_card(places, "tableau", "stock", "waste", "cells", "foundations", deck=deck)
    _check_counts(state, places)
    rules.clear_table(state)
    talon = places["waste"][0] + places["stock"][0][::-1]
    for pile, cards in [*enumerate(places["tableau"]), (table.TALON, talon)]:
        table.lay(state, pile, len(cards), np.array(cards, np.int8))
    for cell, cards in enumerate(places["cells"]):
        state.cell[cell] = sum(cards)
    for cards in places["foundations"]:
        state.raised[cards] += 1
    table.review_foundations(state)
    state.face_down[: state.n_piles] = places["face_down"]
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
