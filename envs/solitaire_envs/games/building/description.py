"""The language in which a building game is described. docs/descriptions.md is its manual."""

from solitaire_envs.core.cards import DECK, SUITS
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.options import Choices
from solitaire_envs.games.building.table import BUILDS, EMPTIES, MOST_CELLS, MOST_PILES, MOVES, STOCKS
from solitaire_envs.games.language import DECKS, DRAW, PASSES, REQUIRED, Description, Language, counts_of, refuse_unmet

_DEFAULTS: Description = {
    "name": REQUIRED,
    "decks": 1,
    "suits": 4,
    "piles": REQUIRED,
    "face_down": None,
    "build": REQUIRED,
    "move": REQUIRED,
    "empty": REQUIRED,
    "cells": 0,
    "filled_cells": 0,
    "stock": "none",
    "draw": 1,
    "passes": 1,
    "fill_gaps": False,
    "foundations": "cards",
    "aces_first": False,
    "take_back": False,
    "auto_play": False,
    "open_cards": False,
}
_CELLS = Choices(tuple(range(MOST_CELLS + 1)))


def cards_in_stock(full: Description) -> int:
    """How many cards the deal leaves over."""
    aces = SUITS * full["decks"] if full["aces_first"] else 0
    return DECK * full["decks"] - aces - sum(full["piles"]) - full["filled_cells"]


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
    dealt = sum(piles) + full["filled_cells"]
    dealers = "piles and filled_cells deal" if full["filled_cells"] else "piles deals"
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
    needs = [
        ("draw", full["draw"] != 1 and not has_waste, 'stock = "waste"'),
        ("passes", full["passes"] != 1 and not has_waste, 'stock = "waste"'),
        ("fill_gaps", full["fill_gaps"] and full["stock"] != "piles", 'stock = "piles"'),
        ("fill_gaps", full["fill_gaps"] and full["empty"] == "none", 'empty = "any" or "king"'),
        ("auto_play", full["auto_play"] and by_cards, 'foundations = "runs"'),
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
    words={"build": BUILDS, "move": MOVES, "empty": EMPTIES, "stock": STOCKS, "foundations": ("cards", "runs")},
    readers={key: counts_of(key, MOST_PILES) for key in ("piles", "face_down")},
    check=_check,
)
