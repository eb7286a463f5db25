"""Steps that are rows of the raw view's list of legal single moves."""

from functools import cache

import numpy as np

from solitaire_envs.core.game import Encoding
from solitaire_envs.jit.compiling import Array, Record, jitable, subroutine
from solitaire_envs.jit.machine import lowest_bit, unwritten
from solitaire_envs.jit.moves import ACTIONS_IN_WORD, move_set_type, words_for, write_mask
from solitaire_envs.raw.building import BUILDING
from solitaire_envs.raw.columns import HIGH, MOVE_ROWS, NONE, SIZE
from solitaire_envs.raw.removal import REMOVAL
from solitaire_envs.raw.rows import RawFamily
from solitaire_envs.runtime.families import ShownSteps, of_either
from solitaire_envs.runtime.steps import Steps, on_table, single_moves

FAMILIES = ("building", "removal")


@cache
def raw_steps() -> ShownSteps:
    """Of both FAMILIES, so that every game and every mix runs the same compiled code."""
    return of_either(_steps_of(BUILDING), _steps_of(REMOVAL))


@jitable
def _write_mask(moves: Array, mask: Array) -> None:
    write_mask(moves, mask, MOVE_ROWS)


@jitable
def _allow_first(moves: Array, count: int) -> None:
    for word in range(len(moves)):
        moves[word] = (1 << min(max(count - word * ACTIONS_IN_WORD, 0), ACTIONS_IN_WORD)) - 1


def _steps_of(family: RawFamily) -> ShownSteps:
    single = single_moves(family.rules)
    list_legal = single.list_actions
    play_move = single.play
    table_is_won = single.is_won
    count_actions = family.rules.count_actions
    is_to_spare_place = family.is_to_spare_place
    move_set = move_set_type(single.most_actions)
    assert count_actions is not None

    @subroutine
    def list_rows(state: Record, legal: Array, with_spare_places: bool) -> bool:
        """Tell whether they all fit."""
        count = 0
        for word in range(words_for(count_actions(state.table))):
            actions = legal[word]
            while actions:
                action = word * ACTIONS_IN_WORD + lowest_bit(actions)
                actions &= actions - 1
                if with_spare_places or not is_to_spare_place(state.table, action):
                    if count == MOVE_ROWS:
                        state.n_moves = count
                        return False
                    state.actions[count] = action
                    count += 1
        state.n_moves = count
        return True

    @subroutine
    def list_actions(state: Record, out: Array, mask_repeats: bool, history: Array) -> bool:
        legal = unwritten(move_set).moves
        list_legal(state.table, legal, mask_repeats, history)
        if table_is_won(state.table):
            state.n_moves = 0
        elif not list_rows(state, legal, True):
            list_rows(state, legal, False)
        _allow_first(out, state.n_moves)
        return state.n_moves > 0

    @jitable
    def play(state: Record, row: int, most_moves: int) -> int:
        state.last_action = state.actions[row]
        return play_move(state.table, state.last_action, most_moves)

    steps = Steps(
        state=family.state,
        most_actions=MOVE_ROWS,
        are_listed=True,
        deal=on_table(single.deal),
        open_episode=on_table(single.open_episode),
        play=play,
        list_actions=list_actions,
        write_mask=_write_mask,
        cleared=on_table(single.cleared),
        progress=on_table(single.progress),
        is_won=on_table(single.is_won),
        shuffle_hidden=on_table(single.shuffle_hidden),
    )
    return ShownSteps(steps, Encoding(family.show, (SIZE,), np.int8, low=NONE, high=HIGH))
