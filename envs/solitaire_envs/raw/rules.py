"""A description as the `rules` of a raw observation. It holds every key but the name."""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from solitaire_envs.core.cards import ACE, KING, parse_card
from solitaire_envs.core.game import Game
from solitaire_envs.games.building.description import DEALT
from solitaire_envs.games.building.description import LANGUAGE as BUILDING
from solitaire_envs.games.described import DescribedGame
from solitaire_envs.games.language import Description
from solitaire_envs.games.removal.description import LANGUAGE as REMOVAL
from solitaire_envs.games.removal.description import matches
from solitaire_envs.games.removal.shapes import places_of
from solitaire_envs.jit.compiling import Array
from solitaire_envs.raw.columns import HIGH, KEYS, NONE, RULE_VALUES, RULES

_WORDS = {
    **BUILDING.words,
    **REMOVAL.words,
    "family": (BUILDING.family, REMOVAL.family),
    "stock": ("none", "waste", "piles", "heap", "refill"),
}
_RANKS = range(ACE, KING + 1)
_HEAP_STARTS = {"empty": 0, "dealt": 1}


def rule_values(game: Game) -> Array:
    """With 0 for those that belong to the position."""
    assert isinstance(game, DescribedGame)
    full = game.full | {"family": game.family}
    values = np.zeros(RULE_VALUES, np.int8)
    for key in full.keys() & KEYS:
        values[RULES[key]] = _number_of(key, full[key])
    for key, items in _lists_in(full).items():
        values[RULES[key]] = NONE
        values[RULES[key]][: len(items)] = items
    return values


def _number_of(key: str, value: Any) -> int:
    """Words count from 1, since 0 stands for a key of the other family."""
    if key in _WORDS:
        return 1 + _WORDS[key].index(value)
    return 0 if value == DEALT else int(value)


def _lists_in(full: Description) -> dict[str, list[int]]:
    leaving = matches(full) if "match" in full else []
    places = places_of(full.get("shape"))
    piles = full["piles"] or []
    return {
        "passes": [(full["passes"] or 0) // (HIGH + 1) ** digit % (HIGH + 1) for digit in range(3)],
        "alone": [(rank,) in leaving for rank in _RANKS],
        "pairs": [pair in leaving for pair in combinations_with_replacement(_RANKS, 2)],
        "piles": piles,
        "face_down": full.get("face_down") or [0] * len(piles),
        "reserve": full.get("reserve") or [],
        "heaps": [
            _HEAP_STARTS[start] if start in _HEAP_STARTS else parse_card(start) for start in full.get("heaps") or ()
        ],
        "shape_levels": [level for level, _ in places],
        "shape_columns": [column for _, column in places],
    }
