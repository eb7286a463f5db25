"""What the menus of all families share: the state that holds the rows, the limit on them, and the observation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from solitaire_envs.core.game import Game, Rules
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import clear
from solitaire_envs.menu.columns import COLUMNS, LIMIT, ROWS


@dataclass(frozen=True, eq=False, kw_only=True)
class Menu:
    """The menu of one family. The functions of a state are `jitable`.

    Attributes:
        rules: Of the family.
        state: Made by `menu_state`.
        open_episode: (state). Make the moves that come before the first row, and return their number.
        play: (state, row). Make a row's single moves, and return their number. Both note them in the line.
        list_rows: (state, history). Fill in the rows and all counts, and return the number of rows. Those that lead
            back into the history are left out, unless that has no length.
        show: (state, observation). Made by `show_in_units`.
        forget_unknown: (table). Blank the cards that the player does not know.
        progress: (state). What the reward `progress` pays for.
        full_progress: (game). How much that rises from a deal to its win.
    """

    rules: Rules
    state: np.dtype[Any]
    open_episode: Callable[[Record], int]
    play: Callable[[Record, int], int]
    list_rows: Callable[[Record, Array], int]
    show: Callable[[Record, Array], None]
    forget_unknown: Callable[[Record], None]
    progress: Callable[[Record], int]
    full_progress: Callable[[Game], int]


def menu_state(table: np.dtype[Any], line: np.dtype[Any], **others: Any) -> np.dtype[Any]:
    """`line` has a `length`, and an array of `actions`."""
    return record_type(
        table=table,
        line=line,  # the single moves of the last step
        n_rows=np.int64,
        competing=np.int64,  # the rows that there would be, were there no limit
        **others,
        rows=(np.int32, ROWS + 1),  # and one more, for a row that competes for a place
        table_counts=(np.int16, COLUMNS),
        row_counts=(np.int16, (ROWS + 1, COLUMNS)),
    )


def row_dropper(promise: Callable[[Array], int]) -> Callable[[Record], int]:
    """(state): take out the last of the rows whose counts have the least `promise`, and return where it was."""

    @subroutine
    def drop_row(state: Record) -> int:
        worst = 0
        for row in range(state.n_rows):
            if promise(state.row_counts[row]) <= promise(state.row_counts[worst]):
                worst = row
        state.n_rows -= 1
        for row in range(worst, state.n_rows):
            state.rows[row] = state.rows[row + 1]
            for column in range(COLUMNS):
                state.row_counts[row, column] = state.row_counts[row + 1, column]
        return worst

    return drop_row


@jitable
def _show_counts(counts: Array, scales: Array, out: Array) -> None:
    limit = np.int16(LIMIT)
    for column in range(COLUMNS):
        out[column] = min(max(counts[column] * scales[column], np.float32(-limit)), np.float32(limit))


def show_in_units(row_units: Array, table_units: Array) -> Callable[[Record, Array], None]:
    """(state, observation): each count, divided by the unit of its column."""
    row_scales = 1 / row_units
    table_scales = 1 / table_units

    @jitable
    def show_menu(state: Record, out: Array) -> None:
        for row in range(state.n_rows):
            _show_counts(state.row_counts[row], row_scales, out[row])
        clear(out[state.n_rows : ROWS])
        _show_counts(state.table_counts, table_scales, out[ROWS])

    return show_menu
