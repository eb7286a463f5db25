"""`Steps`: what one action of an env does. It makes some single moves, and says how many."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from solitaire_envs.core.game import Rules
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


@dataclass(frozen=True, eq=False, kw_only=True)
class Steps:
    """All functions are `jitable`.

    Attributes:
        are_listed: Whether an action is a row of a list that the state holds. Several games can then share a batch,
            and a step may make several moves.
        deal: (state, number).
        open_episode: (state, most_moves). Make the moves that come before the first step, as `play` does.
        play: (state, action, most_moves). Returns how many single moves the step has, and makes at most so many.
        list_actions: (state, actions, mask_repeats, history). Write their set, and tell whether there are any.
        write_mask: (actions, mask).
        progress: (state). What the reward `progress` pays for.
    """

    state: np.dtype[Any]
    most_actions: int
    are_listed: bool
    deal: Callable[[Record, int], None]
    open_episode: Callable[[Record, int], int]
    play: Callable[[Record, int, int], int]
    list_actions: Callable[[Record, Array, bool, Array], bool]
    write_mask: Callable[[Array, Array], None]
    cleared: Callable[[Record], int]
    progress: Callable[[Record], int]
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
def _no_moves(state: Record, most_moves: int) -> int:
    return 0


@cache
def single_moves(rules: Rules) -> Steps:
    """One action is one move."""
    play = rules.play

    @jitable
    def play_one(state: Record, action: int, most_moves: int) -> int:
        play(state, action)
        return 1

    list_moves, write = _varying_moves(rules) if rules.count_actions else _fixed_moves(rules)
    return Steps(
        state=rules.state,
        most_actions=rules.n_actions,
        are_listed=False,
        deal=rules.dealer,
        open_episode=_no_moves,
        play=play_one,
        list_actions=list_moves,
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
    assert count_actions is not None and is_one_way is not None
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


def on_table(function: Callable[..., Any]) -> Any:
    """A function of a table, as one of a state that holds it beside a list of rows."""

    @jitable
    def of_state(state: Record, *arguments: object) -> object:
        return function(state.table, *arguments)

    return of_state
