"""What the raw views of all families share: the state that holds the list of moves, and how a row is written.

A card's row is eight bytes, so it is put together as one word.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from solitaire_envs.core.cards import CARD_LIMIT, FIRST_CARD, rank_of, suit_of
from solitaire_envs.core.game import Rules
from solitaire_envs.games.waste import turns_left
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type
from solitaire_envs.jit.machine import clear, copy_bytes, store_word
from solitaire_envs.raw.columns import (
    CARD_COLUMNS,
    DEPTH,
    FACE_DOWN,
    HIGH,
    IDLE_TURNS,
    IN_STOCK,
    LEVEL,
    MOVE_COLUMNS,
    MOVE_KIND,
    MOVE_ROWS,
    MOVED_CARD,
    MOVES_AT,
    PASS,
    PLACE_KIND,
    PLACE_NUMBER,
    RANK,
    RULE_VALUES,
    RULES_AT,
    SUIT,
    TARGET_CARD,
    TARGET_NUMBER,
    TURNS_LEFT,
)


@dataclass(frozen=True, eq=False, kw_only=True)
class RawFamily:
    """The raw view of one family. The functions are `jitable`.

    Attributes:
        rules: Of the family.
        state: Made by `raw_state`.
        show: (state, observation).
        is_to_spare_place: (table, action). Whether a legal move goes to an empty place that is not the first such.
    """

    rules: Rules
    state: np.dtype[Any]
    show: Callable[[Record, Array], None]
    is_to_spare_place: Callable[[Record, int], bool]


def raw_state(table: np.dtype[Any]) -> np.dtype[Any]:
    return record_type(
        table=table,
        last_action=np.int32,  # of the game
        n_moves=np.int32,
        rule_values=(np.int8, RULE_VALUES),
        actions=(np.int32, MOVE_ROWS),  # of the game, for each row of `moves`
    )


@jitable
def in_column(column: int, value: int) -> int:
    """A card's row that holds only this value. Such rows add up."""
    return int(value) << 8 * column


@jitable
def place_of(kind: int, number: int) -> int:
    return in_column(PLACE_KIND, kind) + in_column(PLACE_NUMBER, number)


_FACES = np.zeros(CARD_LIMIT, np.int64)  # that of an unknown card is blank
_FACES[FIRST_CARD:] = [
    in_column(RANK, rank_of(card)) + in_column(SUIT, 1 + suit_of(card)) for card in range(FIRST_CARD, CARD_LIMIT)
]


@jitable
def write_card(out: Array, row: int, card: int, others: int) -> None:
    """`others` holds the columns that follow the rank and the suit."""
    store_word(out, row * CARD_COLUMNS, _FACES[int(card) & HIGH] + others)


@jitable
def in_stack(place: int, level: int, size: int, is_face_down: bool) -> int:
    """The `others` of a card that lies on `level` cards, in a stack of this size."""
    return place + in_column(LEVEL, level) + in_column(DEPTH, size - 1 - level) + in_column(FACE_DOWN, is_face_down)


@jitable
def write_stack(out: Array, row: int, cards: Array, place: int, face_down: int) -> None:
    """`cards` are in order from the bottom, where so many lie face down."""
    for level in range(len(cards)):
        write_card(out, row + level, cards[level], in_stack(place, level, len(cards), level < face_down))


@jitable
def write_stock(out: Array, row: int, cards: Array, face_up: int) -> None:
    """`cards` are in order from the top, where so many lie face up."""
    for depth in range(len(cards)):
        others = in_stack(place_of(IN_STOCK, 0), len(cards) - 1 - depth, len(cards), depth >= face_up)
        write_card(out, row + depth, cards[depth], others)


@jitable
def write_move(out: Array, row: int, kind: int, card_row: int, target_row: int, target_number: int) -> None:
    first = MOVES_AT + (row & MOVE_ROWS - 1) * MOVE_COLUMNS
    out[first + MOVE_KIND] = kind
    out[first + MOVED_CARD] = card_row
    out[first + TARGET_CARD] = target_row
    out[first + TARGET_NUMBER] = target_number


@jitable
def begin_observation(state: Record, out: Array) -> None:
    """Blank the rows, and write the rules. Where passes are unlimited, all after the first are alike."""
    table = state.table
    clear(out[:RULES_AT])
    copy_bytes(out, RULES_AT, state.rule_values)
    out[RULES_AT + PASS] = min(table.pass_number, HIGH if table.passes else 2)
    out[RULES_AT + TURNS_LEFT] = turns_left(table)
    out[RULES_AT + IDLE_TURNS] = table.idle_turns
