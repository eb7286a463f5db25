"""Compound moves, taken apart into the single actions that an env takes."""

from collections.abc import Callable
from functools import cache

import numpy as np

from solitaire_agents.search.planning import ACTION_LIST, Moves, last_action
from solitaire_envs.core.game import Rules
from solitaire_envs.jit.compiling import Array, Record, jitable
from solitaire_envs.jit.machine import scratch
from solitaire_envs.jit.moves import NO_MOVE


@cache
def first_action(moves: Moves) -> Callable[[Record, int], int]:
    """(state, move): the action with which a move starts."""
    next_action = moves.prelude
    if (list_actions := moves.spell) is not None:

        @jitable
        def first_listed(state: Record, move: int) -> int:
            listed = scratch(ACTION_LIST)
            list_actions(state, move, listed)
            return int(np.int64(listed.actions[0]))

        return first_listed

    @jitable
    def first(state: Record, move: int) -> int:
        action = next_action(state, move)
        return last_action(move) if action == NO_MOVE else action

    return first


@cache
def action_writer(rules: Rules, moves: Moves) -> Callable[[Record, int, Array, int], int]:
    """(state, move, actions, length): play a move, and append its actions. Returns the new length.

    Actions for which the array has no room are counted all the same.
    """
    play = rules.play
    next_action = moves.prelude

    @jitable
    def append(state: Record, action: int, actions: Array, length: int) -> int:
        if length < len(actions):
            actions[length] = action
        play(state, action)
        return length + 1

    if (list_actions := moves.spell) is not None:

        @jitable
        def write_listed(state: Record, move: int, actions: Array, length: int) -> int:
            listed = scratch(ACTION_LIST)
            list_actions(state, move, listed)
            for i in range(listed.count):
                length = append(state, np.int64(listed.actions[i]), actions, length)  # type: ignore[arg-type]
            return length

        return write_listed

    @jitable
    def write(state: Record, move: int, actions: Array, length: int) -> int:
        action = next_action(state, move)
        while action != NO_MOVE:
            length = append(state, action, actions, length)
            action = next_action(state, move)
        return append(state, last_action(move), actions, length)

    return write
