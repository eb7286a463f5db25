"""The language in which a building game is described. docs/descriptions.md is its manual."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from solitaire_envs.core.cards import DECK, SUITS
from solitaire_envs.core.errors import InputError, brief, flag, unknown
from solitaire_envs.core.files import read_text
from solitaire_envs.core.options import Choices
from solitaire_envs.games.building.table import BUILDS, EMPTIES, MOST_CELLS, MOST_PILES, MOVES, STOCKS

Description: TypeAlias = dict[str, Any]
"""A building game as plain data. One that has been checked holds only the keys that differ from their defaults."""

_REQUIRED = object()
DEFAULTS: Description = {
    "name": _REQUIRED,
    "decks": 1,
    "suits": 4,
    "piles": _REQUIRED,
    "face_down": None,
    "build": _REQUIRED,
    "move": _REQUIRED,
    "empty": _REQUIRED,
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
FLAGS = tuple(key for key, default in DEFAULTS.items() if default is False)
NUMBERS = {
    "decks": Choices((1, 2)),
    "suits": Choices((1, 2, 4)),
    "cells": Choices(tuple(range(MOST_CELLS + 1))),
    "filled_cells": Choices(tuple(range(MOST_CELLS + 1))),
    "draw": Choices((1, 3)),
    "passes": Choices((None, 1, 3), any_count=True),
}
_WORDS = {"build": BUILDS, "move": MOVES, "empty": EMPTIES, "stock": STOCKS, "foundations": ("cards", "runs")}
_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
_LONGEST_NAME = 60
_MOST_BYTES = 2**20


def read_description(path: Path) -> Description:
    """The checked description in a TOML file."""
    text = read_text(path, _MOST_BYTES)
    try:
        return checked(tomllib.loads(text.lower()))  # TOML itself takes only `true`, and not `True`
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f'{path} is not valid TOML: {error}. Write words in quotes, as in build = "suit".') from None


def checked(given: Mapping[str, Any]) -> Description:
    """A description in its one spelling, so that two are equal just when their games are."""
    full = completed(_spelled_plainly(given))
    if missing := [key for key, value in full.items() if value is _REQUIRED]:
        choices = f", which is one of: {', '.join(_WORDS[missing[0]])}" if missing[0] in _WORDS else ""
        raise InputError(f"A description needs the key {missing[0]}{choices}.")
    full = {key: _checked_value(key, value) for key, value in full.items()}
    _check_layout(full)
    _check_rules(full)
    if full["face_down"] is not None and not any(full["face_down"]):
        full["face_down"] = None
    if full["passes"] is None:
        full["passes"] = "none"  # as TOML must write it
    return {key: value for key, value in full.items() if value != DEFAULTS[key]}


def completed(description: Mapping[str, Any]) -> Description:
    """With every key, and with None for passes that have no limit."""
    full = DEFAULTS | dict(description)
    if isinstance(full["passes"], str) and full["passes"] == "none":
        full["passes"] = None
    return full


def cards_in_stock(full: Description) -> int:
    """How many cards the deal leaves over."""
    aces = SUITS * full["decks"] if full["aces_first"] else 0
    return DECK * full["decks"] - aces - sum(full["piles"]) - full["filled_cells"]


def _plain_word(word: str) -> str:
    return re.sub(r"[\s-]+", "_", word.strip().lower())


def _spelled_plainly(given: Mapping[str, Any]) -> Description:
    description: Description = {}
    for typed, value in given.items():
        key = _plain_word(str(typed))
        if key not in DEFAULTS:
            raise unknown("key", typed, DEFAULTS)
        if key in description:
            raise InputError(f"The key {key} is given twice.")
        description[key] = _plain_word(value) if isinstance(value, str) else value
    return description


def _checked_value(key: str, value: Any) -> Any:
    if key in FLAGS:
        return flag(key, value)
    if key in NUMBERS:
        return NUMBERS[key].check(key, value)
    if key in _WORDS:
        word = value.replace("color", "colour") if isinstance(value, str) else None
        if word not in _WORDS[key]:
            raise unknown(f"value of {key}", value, _WORDS[key])
        return word
    if key == "name":
        if not (isinstance(value, str) and len(value) <= _LONGEST_NAME and _NAME.fullmatch(value)):
            raise InputError(
                f"name must start with a letter, and hold up to {_LONGEST_NAME} letters from a to z, digits and single "
                f'underscores, as in "russian_solitaire"; not {brief(value)}.'
            )
        return value
    return None if key == "face_down" and value is None else _counts(key, value)


def _counts(key: str, value: Any) -> list[int]:
    counts = value.tolist() if isinstance(value, np.ndarray) else value
    is_list = isinstance(counts, Sequence) and 1 <= len(counts) <= MOST_PILES
    if not is_list or not all(isinstance(n, int | np.integer) and not isinstance(n, bool) and n >= 0 for n in counts):
        raise InputError(
            f"{key} must list a whole number from 0 for each of 1 to {MOST_PILES} piles, as in [1, 2, 3]; "
            f"not {brief(value)}."
        )
    return [int(count) for count in counts]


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
    for key, is_unmet, need in needs:
        if is_unmet:
            value = full[key]
            written = f'"{value}"' if isinstance(value, str) else str(value).lower()
            raise InputError(f"{key} = {written} needs {need}.")


def may_take_back(full: Description) -> bool:
    """Whether the option `take_back` can be set."""
    return full["foundations"] == "cards" and full["decks"] == 1 and full["suits"] == SUITS
