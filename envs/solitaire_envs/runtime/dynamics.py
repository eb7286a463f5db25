"""`Dynamics`: what the engine steps. That is a game's rules, move by move; or the menu of any building game."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from solitaire_envs.core.game import Rules
from solitaire_envs.games.building import knowledge
from solitaire_envs.games.building import rules as described
from solitaire_envs.jit.compiling import Array, Record, jitable, subroutine
from solitaire_envs.jit.machine import clear, copy_of, lowest_bit, scratch
from solitaire_envs.jit.moves import (
    ACTIONS_IN_WORD,
    allow,
    is_empty,
    move_set_type,
    words_for,
    write_mask,
    write_sparse_mask,
)
from solitaire_envs.jit.seen import add_to_history, in_history
from solitaire_envs.menu.building import rules as menu
from solitaire_envs.menu.columns import ROWS


@dataclass(frozen=True, eq=False)
class Dynamics:
    """All functions are `jitable`."""

    state: np.dtype[Any]
    most_actions: int
    is_menu: bool
    deal: Callable[[Record, int], None]
    """(state, number)"""
    open_episode: Callable[[Record], int]
    """(state): make the moves that come before the first step, and return their number."""
    play: Callable[[Record, int], int]
    """(state, action): returns the number of single moves."""
    list_moves: Callable[[Record, Array, bool, Array], bool]
    """(state, moves, mask_repeats, history): write the set of actions, and tell whether there are any."""
    write_mask: Callable[[Array, Array], None]
    """(moves, mask)"""
    cleared: Callable[[Record], int]
    progress: Callable[[Record], int]
    """(state): what the reward `progress` pays for."""
    is_won: Callable[[Record], bool]
    shuffle_hidden: Callable[[Record, Record], None]


@cache
def key_after_move(rules: Rules, key: Callable[[Record], int]) -> Callable[[Record, int], int]:
    """(state, action): the key that a legal move leads to. The game's own shortcut, or a trial move."""
    play = rules.play

    @jitable
    def key_after(state: Record, action: int) -> int:
        trial = copy_of(state)
        play(trial, action)
        return key(trial)

    return rules.key_after or key_after


@jitable
def _no_moves(state: Record) -> int:
    return 0


@cache
def single_moves(rules: Rules) -> Dynamics:
    """One action is one move."""
    play = rules.play

    @jitable
    def play_one(state: Record, action: int) -> int:
        play(state, action)
        return 1

    list_moves, write = _varying_moves(rules) if rules.count_actions else _fixed_moves(rules)
    return Dynamics(
        state=rules.state,
        most_actions=rules.n_actions,
        is_menu=False,
        deal=rules.dealer,
        open_episode=_no_moves,
        play=play_one,
        list_moves=list_moves,
        write_mask=write,
        cleared=rules.cleared,
        progress=rules.cleared,
        is_won=rules.is_won,
        shuffle_hidden=rules.shuffle_hidden,
    )


def _fixed_moves(rules: Rules) -> tuple[Callable[..., bool], Callable[..., None]]:
    """For a game whose few actions are known when it is compiled."""
    legal_moves = rules.legal_moves
    key = rules.repeat_key or rules.key
    key_after = key_after_move(rules, key)
    n_actions = rules.n_actions
    move_set = move_set_type(n_actions)
    may_repeat = scratch(move_set).moves
    for action in range(n_actions):
        allow(may_repeat, action, action not in rules.one_way)
    any_may_repeat = bool(may_repeat.any())

    @jitable
    def list_moves(state: Record, out: Array, mask_repeats: bool, history: Array) -> bool:
        moves = scratch(move_set).moves  # on the stack, where the compiler knows that nothing else changes
        legal_moves(state, moves)
        if any_may_repeat and mask_repeats:
            add_to_history(history, key(state))
            for word in range(len(moves)):
                untried = moves[word] & may_repeat[word]
                while untried:
                    offset = lowest_bit(untried)
                    untried &= untried - 1
                    if in_history(history, key_after(state, word * ACTIONS_IN_WORD + offset)):
                        moves[word] ^= 1 << offset
        for word in range(len(moves)):
            out[word] = moves[word]
        return not is_empty(moves)

    @jitable
    def write(moves: Array, mask: Array) -> None:
        write_mask(moves, mask, n_actions)

    return list_moves, write


def _varying_moves(rules: Rules) -> tuple[Callable[..., bool], Callable[..., None]]:
    """For a family whose games have few or thousands of actions. Only the start of a set is in use."""
    legal_moves = rules.legal_moves
    count_actions = rules.count_actions
    is_one_way = rules.is_one_way
    key = rules.repeat_key or rules.key
    key_after = key_after_move(rules, key)

    @subroutine
    def forbid_repeats(state: Record, moves: Array, history: Array) -> None:
        add_to_history(history, key(state))
        for word in range(len(moves)):
            untried = moves[word]
            while untried:
                offset = lowest_bit(untried)
                untried &= untried - 1
                action = word * ACTIONS_IN_WORD + offset
                if not is_one_way(state, action) and in_history(history, key_after(state, action)):
                    moves[word] ^= 1 << offset

    @jitable
    def list_moves(state: Record, out: Array, mask_repeats: bool, history: Array) -> bool:
        moves = out[: words_for(count_actions(state))]
        clear(moves)
        legal_moves(state, moves)
        if mask_repeats:
            forbid_repeats(state, moves, history)
        return not is_empty(moves)

    return list_moves, write_sparse_mask


@jitable
def _list_rows(state: Record, out: Array, mask_repeats: bool, history: Array) -> bool:
    """A batch that does not mask repeats has histories of no length."""
    out[0] = (1 << menu.list_rows(state, history)) - 1
    return out[0] != 0


@jitable
def _write_menu_mask(moves: Array, mask: Array) -> None:
    write_mask(moves, mask, ROWS)


@jitable
def _cleared_in_menu(state: Record) -> int:
    return described.cleared(state.table)


@jitable
def _is_won_in_menu(state: Record) -> bool:
    return described.is_won(state.table)


@jitable
def _shuffle_hidden_in_menu(state: Record, rng: Record) -> None:
    knowledge.shuffle_hidden(state.table, rng)


MENU = Dynamics(
    state=menu.STATE,
    most_actions=ROWS,
    is_menu=True,
    deal=menu.deal_number,
    open_episode=menu.open_episode,
    play=menu.play,
    list_moves=_list_rows,
    write_mask=_write_menu_mask,
    cleared=_cleared_in_menu,
    progress=menu.progress,
    is_won=_is_won_in_menu,
    shuffle_hidden=_shuffle_hidden_in_menu,
)
"""One action is a row of the menu."""
