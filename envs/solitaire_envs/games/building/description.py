"""The language in which a building game is described. docs/descriptions.md is its manual."""

from typing import Any

from solitaire_envs.core.cards import ACE, DECK, KING, SUITS
from solitaire_envs.core.errors import InputError, brief
from solitaire_envs.core.options import Choices
from solitaire_envs.games.building.ranks import BUILDS, MOVES
from solitaire_envs.games.building.table import (
    AUTO_CARDS,
    EMPTIES,
    MOST_CELLS,
    MOST_PILES,
    MOST_RESERVES,
    REFILLS,
    STOCKS,
)
from solitaire_envs.games.language import (
    DECKS,
    DRAW,
    PASSES,
    REQUIRED,
    Description,
    Language,
    counts_of,
    is_whole,
    items_of,
    plain_word,
    refuse_unmet,
)

DEALT = "dealt"
_DEFAULTS: Description = {
    "name": REQUIRED,
    "decks": 1,
    "suits": 4,
    "piles": REQUIRED,
    "face_down": None,
    "kings_sunk": False,
    "build": REQUIRED,
    "direction": "down",
    "wrap": False,
    "move": REQUIRED,
    "empty": REQUIRED,
    "cells": 0,
    "filled_cells": 0,
    "reserve": None,
    "reserve_down": False,
    "refill": "none",
    "stock": "none",
    "draw": 1,
    "passes": 1,
    "fill_gaps": False,
    "foundations": "cards",
    "base": ACE,
    "aces_first": False,
    "take_back": False,
    "auto_play": False,
    "auto_cards": "none",
    "open_cards": False,
    "shuffle": "standard",
}
_CELLS = Choices(tuple(range(MOST_CELLS + 1)))


def cards_in_stock(full: Description) -> int:
    """How many cards the deal leaves over."""
    aces = SUITS * full["decks"] if full["aces_first"] else 0
    return DECK * full["decks"] - aces - sum(_cards_dealt(full).values())


def _cards_dealt(full: Description) -> dict[str, int]:
    """By each key that deals some."""
    others = {
        "filled_cells": full["filled_cells"],
        "reserve": sum(full["reserve"] or ()),
        "base": full["base"] == DEALT,
    }
    return {"piles": sum(full["piles"])} | {key: int(cards) for key, cards in others.items() if cards}


def _read_reserve(value: Any) -> list[int]:
    counts = items_of(value, MOST_RESERVES)
    if counts is None or not all(is_whole(count) and count > 0 for count in counts):
        raise InputError(
            f"reserve must list a whole number from 1 for each of 1 to {MOST_RESERVES} stacks, as in [13]; "
            f"not {brief(value)}."
        )
    return [int(count) for count in counts]


def _read_base(value: Any) -> int | str:
    if isinstance(value, str) and plain_word(value) == DEALT:
        return DEALT
    if not (is_whole(value) and ACE <= value <= KING):
        raise InputError(f'base must be a rank from {ACE} to {KING}, or "{DEALT}"; not {brief(value)}.')
    return int(value)


def _check(full: Description) -> None:
    _check_layout(full)
    _check_rules(full)
    if not any(full["face_down"] or ()):
        full["face_down"] = None


def _check_layout(full: Description) -> None:
    piles = full["piles"]
    face_down = full["face_down"] or [0] * len(piles)
    if len(face_down) != len(piles):
        raise InputError(f"face_down needs a count for each of the {len(piles)} piles, not {len(face_down)} counts.")
    for pile, (dealt, hidden) in enumerate(zip(piles, face_down, strict=True)):
        if hidden > (most := max(dealt - 1, 0)):
            raise InputError(
                f"face_down for pile t{pile} can be at most {most}, not {hidden}: piles deals it {dealt} cards, "
                "and a top card is always face up."
            )
    if full["filled_cells"] > full["cells"]:
        raise InputError(f"filled_cells can be at most cells, which is {full['cells']}; not {full['filled_cells']}.")
    left_over = cards_in_stock(full)
    *keys, last_key = _cards_dealt(full)
    dealt = sum(_cards_dealt(full).values())
    dealers = f"{', '.join(keys)} and {last_key} deal" if keys else f"{last_key} deals"
    supply = f"decks = {full['decks']} gives {dealt + left_over}" + (" after aces_first" if full["aces_first"] else "")
    if left_over < 0:
        raise InputError(f"{dealers} {dealt} cards, and {supply}.")
    if left_over and full["stock"] == "none":
        raise InputError(
            f"{dealers} {dealt} cards and {supply}, so {left_over} are left over. "
            'Deal them too, or set stock = "waste" or "piles".'
        )


def _check_rules(full: Description) -> None:
    """Refuse a key that would mean nothing beside another, and rules under which no game could be won."""
    has_waste = full["stock"] == "waste"
    by_cards = full["foundations"] == "cards"
    mixes_suits = full["build"] in ("alternate", "other_suit")
    names_cards = full["auto_cards"] != "none"
    has_one_deck = full["decks"] == 1 and full["suits"] == SUITS
    needs = [
        ("draw", full["draw"] != 1 and not has_waste, 'stock = "waste"'),
        ("passes", full["passes"] != 1 and not has_waste, 'stock = "waste"'),
        ("fill_gaps", full["fill_gaps"] and full["stock"] != "piles", 'stock = "piles"'),
        ("fill_gaps", full["fill_gaps"] and full["empty"] == "none", 'empty = "any" or "king"'),
        ("reserve_down", full["reserve_down"] and not full["reserve"], "a reserve"),
        ("refill", full["refill"] == "reserve" and len(full["reserve"] or ()) != 1, "a reserve of one stack"),
        ("refill", full["refill"] == "stock" and full["stock"] == "none", 'stock = "waste" or "piles"'),
        ("auto_play", full["auto_play"] and by_cards and not names_cards, 'foundations = "runs", or auto_cards'),
        ("auto_cards", names_cards and not by_cards, 'foundations = "cards"'),
        ("base", full["base"] != ACE and not by_cards, 'foundations = "cards"'),
        ("aces_first", full["aces_first"] and full["base"] == DEALT, "a base that is not dealt"),
        ("shuffle", full["shuffle"] == "microsoft" and not has_one_deck, "decks = 1 and suits = 4"),
        ("aces_first", full["aces_first"] and not by_cards, 'foundations = "cards"'),
        ("take_back", full["take_back"] and not by_cards, 'foundations = "cards"'),
        ("take_back", full["take_back"] and not may_take_back(full), "one foundation a suit: decks = 1 and suits = 4"),
        ("build", mixes_suits and full["suits"] == 1, "suits = 2 or 4"),
        ("foundations", mixes_suits and not by_cards, 'build = "suit", "colour" or "any"'),
    ]
    refuse_unmet(full, needs)


def may_take_back(full: Description) -> bool:
    """Whether the option `take_back` can be set."""
    return full["foundations"] == "cards" and full["decks"] == 1 and full["suits"] == SUITS


LANGUAGE = Language(
    family="building",
    defaults=_DEFAULTS,
    numbers={
        "decks": DECKS,
        "suits": Choices((1, 2, 4)),
        "cells": _CELLS,
        "filled_cells": _CELLS,
        "draw": DRAW,
        "passes": PASSES,
    },
    words={
        "build": BUILDS,
        "move": MOVES,
        "empty": EMPTIES,
        "stock": STOCKS,
        "foundations": ("cards", "runs"),
        "direction": ("down", "both"),
        "refill": REFILLS,
        "auto_cards": AUTO_CARDS,
        "shuffle": ("standard", "microsoft"),
    },
    readers={
        "piles": counts_of("piles", MOST_PILES),
        "face_down": counts_of("face_down", MOST_PILES),
        "reserve": _read_reserve,
        "base": _read_base,
    },
    check=_check,
)
