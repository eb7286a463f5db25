"""The layout of a raw observation, which is one int8 array: `cards`, then `moves`, then `rules`. It never changes."""

from itertools import accumulate
from typing import Any, NamedTuple

from solitaire_envs.core.errors import InputError, brief

NONE = -1
"""In place of a card's row, or of a pile, a heap or a place that the game does not have."""
HIGH = 127

CARD_ROWS = 104
CARD_COLUMNS = 8
RANK, SUIT, PLACE_KIND, PLACE_NUMBER, DEPTH, LEVEL, COLUMN, FACE_DOWN = range(CARD_COLUMNS)

PLACE_KINDS = 10
NO_PLACE, IN_PILE, IN_SHAPE, IN_RESERVE, IN_CELL, IN_WASTE, IN_STOCK, ON_FOUNDATION, ON_HEAP, GONE = range(PLACE_KINDS)

MOVE_ROWS = 256
MOVE_COLUMNS = 4
MOVE_KIND, MOVED_CARD, TARGET_CARD, TARGET_NUMBER = range(MOVE_COLUMNS)

MOVE_KINDS = 8
NO_KIND, TO_PILE, TO_FOUNDATION, TO_CELL, TO_HEAP, PAIR, REMOVE, DEAL = range(MOVE_KINDS)

CHANGING = ("pass", "turns_left", "idle_turns", "base_rank")
"""The first values of `rules`, which belong to the position."""
PASS, TURNS_LEFT, IDLE_TURNS, BASE_RANK = range(len(CHANGING))
KEYS = (
    *("family", "decks", "stock", "draw", "wrap", "open_cards"),
    *("suits", "build", "direction", "move", "empty", "cells", "filled_cells", "kings_sunk", "reserve_down", "refill"),
    *("fill_gaps", "foundations", "base", "aces_first", "take_back", "auto_play", "auto_cards", "shuffle"),
    *("covered_down", "stock_top", "win"),
)
"""The keys of a description that take one value each."""
_RULE_SIZES = dict.fromkeys((*CHANGING, *KEYS), 1) | {
    "passes": 3,
    "alone": 13,
    "pairs": 91,
    "piles": 18,
    "face_down": 18,
    "reserve": 16,
    "heaps": 8,
    "shape_levels": 64,
    "shape_columns": 64,
}
RULES = {
    name: slice(end - size, end)
    for (name, size), end in zip(_RULE_SIZES.items(), accumulate(_RULE_SIZES.values()), strict=True)
}
"""Where each lies within `rules`."""
RULE_VALUES = sum(_RULE_SIZES.values())

MOVES_AT = CARD_ROWS * CARD_COLUMNS
RULES_AT = MOVES_AT + MOVE_ROWS * MOVE_COLUMNS
SIZE = RULES_AT + RULE_VALUES


class RawParts(NamedTuple):
    cards: Any
    moves: Any
    rules: Any


def split_raw(observations: Any) -> RawParts:
    """Views of the three parts of one observation with `encoding="raw"`, or of a batch, in NumPy or torch.

    They are `cards` of shape (..., 104, 8), `moves` of shape (..., 256, 4) and `rules` of shape (..., 326).
    docs/raw.md describes their columns.
    """
    shape = getattr(observations, "shape", None)
    if not shape or shape[-1] != SIZE:
        given = brief(observations) if shape is None else f"shape {tuple(shape)}"
        raise InputError(f"split_raw takes an array of shape (..., {SIZE}), as encoding='raw' gives; not {given}.")
    return RawParts(
        observations[..., :MOVES_AT].reshape(*shape[:-1], CARD_ROWS, CARD_COLUMNS),
        observations[..., MOVES_AT:RULES_AT].reshape(*shape[:-1], MOVE_ROWS, MOVE_COLUMNS),
        observations[..., RULES_AT:],
    )
