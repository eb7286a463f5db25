"""The simulator's calls. Each is written once, for one state; the loops here and the kernels only pass states to it."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from solitaire_envs.core.game import Rules
from solitaire_envs.jit.chance import mix
from solitaire_envs.jit.compiling import Array, Record, driver, jitable, record_type
from solitaire_envs.jit.machine import copy_record, count_bits, scratch
from solitaire_envs.jit.moves import NO_MOVE, is_allowed, is_empty, move_set_type, next_move
from solitaire_envs.jit.sealing import checksum
from solitaire_envs.runtime.checks import ALL_SOUND
from solitaire_envs.runtime.steps import single_moves

_RNG = record_type(stream=np.int64)


class Calls(NamedTuple):
    """All are `jitable`."""

    deal: Callable[[Record, int], None]
    """(state, number): lay out a numbered deal."""
    sample: Callable[[Record, int], None]
    """(state, seed): place the unknown cards."""
    open_moves: Callable[[Record, Array], None]
    """(state, moves): `legal_moves`, but none once the game is won."""
    legal: Callable[[Record, Array], None]
    """(state, mask): the same, as int8."""
    step: Callable[[Record, int, Record], bool]
    """(state, action, child): False, and nothing is written, if the action is illegal."""
    child: Callable[[Record, int, Record], None]
    """(state, action, child): for an action that is known to be legal."""
    status: Callable[[Record], tuple[bool, bool, int]]
    """(state): over, won, and the cards cleared."""
    key: Callable[[Record], int]


@cache
def calls(rules: Rules) -> Calls:
    legal_moves = rules.legal_moves
    play = rules.play
    is_won = rules.is_won
    cleared = rules.cleared
    shuffle_hidden = rules.shuffle_hidden
    write_mask = single_moves(rules).write_mask
    n_actions = rules.n_actions
    move_set = move_set_type(n_actions)

    @jitable
    def sample(state: Record, seed: int) -> None:
        rng = scratch(_RNG)
        rng.stream = mix(seed)
        shuffle_hidden(state, rng)

    @jitable
    def open_moves(state: Record, moves: Array) -> None:
        if not is_won(state):
            legal_moves(state, moves)

    @jitable
    def legal(state: Record, mask: Array) -> None:
        moves = scratch(move_set).moves
        open_moves(state, moves)
        write_mask(moves, mask)

    @jitable
    def is_listed(state: Record, action: int) -> bool:
        moves = scratch(move_set).moves
        legal_moves(state, moves)
        return is_allowed(moves, action)

    allows = rules.allows or is_listed

    @jitable
    def child(state: Record, action: int, out: Record) -> None:
        copy_record(out, state)
        play(out, action)

    @jitable
    def step(state: Record, action: int, out: Record) -> bool:
        if not (0 <= action < n_actions and not is_won(state) and allows(state, action)):
            return False
        child(state, action, out)
        return True

    @jitable
    def status(state: Record) -> tuple[bool, bool, int]:
        moves = scratch(move_set).moves
        open_moves(state, moves)
        return is_empty(moves), is_won(state), cleared(state)

    return Calls(rules.dealer, sample, open_moves, legal, step, child, status, rules.key)


class Loops(NamedTuple):
    """Over arrays of records that each hold a `state`. Each takes its results last, and `Simulator` checks the rest."""

    deal: Callable[..., None]
    sample: Callable[..., None]
    legal: Callable[..., None]
    step: Callable[..., int]
    find_moves: Callable[..., int]
    children: Callable[..., None]
    status: Callable[..., None]
    keys: Callable[..., None]


@cache
def loops(rules: Rules) -> Loops:
    deal, sample, open_moves, legal, step, child, status, key = calls(rules)
    move_set = move_set_type(rules.n_actions)
    last = rules.state.itemsize // 8  # the word of a sealed state that holds its checksum

    def deal_all(blank: Array, numbers: Array, out: Array) -> None:
        for i in range(len(out)):
            copy_record(out[i].state, blank[0])
            deal(out[i].state, numbers[i])

    def sample_all(restored: Array, seeds: Array, out: Array) -> None:
        for i in range(len(out)):
            copy_record(out[i].state, restored[min(i, len(restored) - 1)])
            sample(out[i].state, seeds[i])

    def mask_all(states: Array, masks: Array) -> None:
        for i in range(len(states)):
            legal(states[i].state, masks[i])

    def step_all(states: Array, words: Array, weights: Array, actions: Array, out: Array, out_words: Array) -> int:
        """Returns the first row whose seal is broken or whose action is illegal.

        A move costs so little that separate passes for the seals and the legal moves would take most of the time.
        """
        for i in range(len(states)):
            if words[i, last] != checksum(words[i], weights, last) or not step(
                states[i].state, actions[i], out[i].state
            ):
                return i
            out_words[i, last] = checksum(out_words[i], weights, last)
        return ALL_SOUND

    def find_moves(states: Array, moves: Array) -> int:
        """Write a set of actions for each state, and return how many there are in all."""
        count = 0
        for i in range(len(states)):
            found = scratch(move_set).moves
            open_moves(states[i].state, found)
            for word in range(moves.shape[1]):
                moves[i, word] = found[word]
                count += count_bits(found[word])
        return count

    def expand_all(states: Array, moves: Array, out: Array, parents: Array, actions: Array) -> None:
        count = 0
        for i in range(len(states)):
            action = next_move(moves[i], NO_MOVE)
            while action != NO_MOVE:
                child(states[i].state, action, out[count].state)
                parents[count] = i
                actions[count] = action
                count += 1
                action = next_move(moves[i], action)

    def assess_all(states: Array, over: Array, won: Array, counts: Array) -> None:
        for i in range(len(states)):
            over[i], won[i], counts[i] = status(states[i].state)

    def key_all(states: Array, keys: Array) -> None:
        for i in range(len(states)):
            keys[i] = key(states[i].state)

    plain: list[Any] = [deal_all, sample_all, mask_all, step_all, find_moves, expand_all, assess_all, key_all]
    return Loops(*map(driver, plain))


@cache
def observer(write: Callable[[Record, Array], None]) -> Callable[[Array, Array], None]:
    """(states, observations), for an encoding's `write`."""

    def observe_all(states: Array, observations: Array) -> None:
        for i in range(len(states)):
            write(states[i].state, observations[i])

    return driver(observe_all)


@cache
def counter(count: Callable[[Record], int]) -> Callable[[Array, Array], None]:
    """(states, counts), for a `jitable` function of one state."""

    def count_all(states: Array, counts: Array) -> None:
        for i in range(len(states)):
            counts[i] = count(states[i].state)

    return driver(count_all)
