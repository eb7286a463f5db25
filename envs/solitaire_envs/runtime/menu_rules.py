"""A menu as the rules of a game whose actions are rows, for the simulator.

A search keeps many states, so one holds only its table and the list of its rows. Their counts, which are ten times
as large, are found again when it is observed.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from solitaire_envs.core.game import Rules
from solitaire_envs.jit.compiling import Array, Record, driver, jitable, record_type, subroutine
from solitaire_envs.jit.machine import clear, copy_record, scratch, unwritten
from solitaire_envs.menu.columns import COLUMNS, IN_USE, ROWS
from solitaire_envs.menu.rows import Menu
from solitaire_envs.runtime.steps import on_table

_HISTORY = record_type(keys=(np.int64, 1))
_COUNTS = record_type(counts=(np.int16, (ROWS, COLUMNS)))


class MenuRules(NamedTuple):
    rules: Rules
    show: Callable[[Record, Array], None]
    """(state, observation). It is `jitable`."""
    begin_all: Callable[[Array], None]
    """(states): from their tables, make the moves that come before the first row, and list the rows."""


@cache
def menu_rules(menu: Menu) -> MenuRules:
    whole_state = menu.state
    open_menu = menu.open_episode
    list_rows = menu.list_rows
    play_row = menu.play
    show_menu = menu.show
    deal_table = menu.rules.dealer

    @subroutine
    def expand(state: Record, whole: Record) -> None:
        """Fill in all that an env would hold."""
        copy_record(whole.table, state.table)
        open_menu(whole)
        list_rows(whole, scratch(_HISTORY).keys[:0])

    @jitable
    def begin(state: Record) -> None:
        whole = unwritten(whole_state)
        expand(state, whole)
        copy_record(state.table, whole.table)
        state.n_rows = whole.n_rows
        for row in range(ROWS):
            state.rows[row] = whole.rows[row] if row < whole.n_rows else 0

    @jitable
    def deal(state: Record, number: int) -> None:
        deal_table(state.table, number)
        begin(state)

    @subroutine
    def play(state: Record, row: int) -> None:
        whole = unwritten(whole_state)
        copy_record(whole.table, state.table)
        whole.rows[0] = state.rows[row]
        play_row(whole, 0)
        copy_record(state.table, whole.table)
        begin(state)

    @jitable
    def show(state: Record, out: Array) -> None:
        """A state from an env may lack the rows that would repeat a position."""
        whole = unwritten(whole_state)
        expand(state, whole)
        _keep_rows_of(state, whole)
        show_menu(whole, out)

    def begin_all(states: Array) -> None:
        for i in range(len(states)):
            begin(states[i].state)

    of_the_table = "cleared", "is_won", "key", "restore", "shuffle_hidden"
    rules = Rules.of_family(
        state=record_type(table=menu.rules.state, n_rows=np.int64, rows=(np.int32, ROWS)),
        most_actions=ROWS,
        deal_number=deal,
        legal_moves=_allow_rows,
        play=play,
        **{name: on_table(getattr(menu.rules, name)) for name in of_the_table},
    )
    return MenuRules(rules, show, driver(begin_all))


@jitable
def _allow_rows(state: Record, moves: Array) -> None:
    moves[0] = (1 << state.n_rows) - 1


@jitable
def _keep_rows_of(state: Record, whole: Record) -> None:
    """Where too many rows competed, one of the state's may be missing from the others, and is left blank."""
    counts = unwritten(_COUNTS).counts
    for row in range(state.n_rows):
        clear(counts[row])
        counts[row, IN_USE] = 1
        for other in range(whole.n_rows):
            if whole.rows[other] == state.rows[row]:
                for column in range(COLUMNS):
                    counts[row, column] = whole.row_counts[other, column]
    whole.n_rows = state.n_rows
    for row in range(state.n_rows):
        for column in range(COLUMNS):
            whole.row_counts[row, column] = counts[row, column]
