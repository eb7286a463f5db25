"""The solver for every described game: best-first search, in narrow and complete attempts of growing size.

A narrow attempt makes the planner's compound moves. It finds wins quickly, but proves nothing. A complete attempt makes
every legal move, so if its queue runs dry the deal is lost. That has two prunes: a safe card goes up at once, and a
position is skipped if it has been met before, perhaps with its piles or cells in another order.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from solitaire_agents.games.building.formula import TERMS, TIDINESS, judge
from solitaire_agents.games.building.moves import begin, candidates, finish, forced_move, key, spell
from solitaire_agents.search.heap import pop, push
from solitaire_agents.search.planning import ACTION_BITS, SPELLING, STOP
from solitaire_agents.search.solution import LOST, UNKNOWN, WON, Solution
from solitaire_envs.core.game import Game
from solitaire_envs.games.building.moves import MOST_ACTIONS, action_of
from solitaire_envs.games.building.rules import is_won, legal_moves, make, play
from solitaire_envs.games.building.table import STATE
from solitaire_envs.jit.chance import stream_of, substreams
from solitaire_envs.jit.compiling import Array, Record, driver, jitable, record_type, subroutine
from solitaire_envs.jit.machine import clear, copy_of, copy_record, lowest_bit, scratch
from solitaire_envs.jit.moves import ACTIONS_IN_WORD, NO_MOVE, move_set_type
from solitaire_envs.jit.seen import remember, table_size

_NODE = record_type(state=STATE, parent=np.int32, depth=np.int32)
_SMALLEST_ATTEMPT = 1_000
_LARGEST_ATTEMPT = 700 * 2**20 // (_NODE.itemsize + 40)  # a node, its place in the queue, and in `seen`
_COST_OF_A_MOVE = 0.02  # in log-odds, which keeps lines short
_EXHAUSTED = -1
_OUT_OF_NODES = -2

# A queue entry packs a priority, the parent's index (inverted, so that newer wins a tie) and the move.
_MOVE_BITS = ACTION_BITS + 7
_PARENT_BITS = 22
_LAST_PARENT = (1 << _PARENT_BITS) - 1
_STEPS_IN_A_LOGIT = 100
_WORST_PRIORITY = (1 << 62 - _PARENT_BITS - _MOVE_BITS) - 1


@subroutine
def _list_moves(state: Record, complete: bool, words: Array, out: Array) -> int:
    if not complete:
        return candidates(state, out)
    clear(words)
    legal_moves(state, words)
    count = 0
    for word in range(len(words)):
        actions = int(np.int64(words[word]))
        while actions:
            out[count] = ACTIONS_IN_WORD * word + lowest_bit(actions)
            count += 1
            actions &= actions - 1
    return count


@jitable
def _next_forced(state: Record, complete: bool) -> int:
    """No proof may rest on a whole run going up at once."""
    return NO_MOVE if complete and state.by_runs else forced_move(state)


@subroutine
def _advance(state: Record, compound: int, complete: bool) -> None:
    if begin(state, compound) == STOP:
        finish(state, compound)
    move = _next_forced(state, complete)
    while move != NO_MOVE:
        make(state, move)
        move = _next_forced(state, complete)


@jitable
def _key(state: Record) -> int:
    return key(state) + 2 * state.idle_turns


@driver
def _search(
    nodes: Array, queue: Array, seen: Array, words: Array, moves: Array, weights: Array, complete: bool
) -> tuple[int, int]:
    """From `nodes[0]`. Returns the index of a won node, or why there is none; and the positions generated.

    Only positions that leave the queue are stored.
    """
    remember(seen, _key(nodes[0].state))
    current = queued = used = 0
    while not is_won(nodes[current].state):
        node = nodes[current]
        for move in moves[: _list_moves(node.state, complete, words, moves)]:
            child = copy_of(node.state)
            _advance(child, move, complete)
            if not remember(seen, _key(child)):
                continue
            if used == len(nodes) - 1:
                return _OUT_OF_NODES, used
            cost = _COST_OF_A_MOVE * node.depth - judge(child, weights)
            priority = -_WORST_PRIORITY if is_won(child) else min(int(_STEPS_IN_A_LOGIT * cost), _WORST_PRIORITY)
            push(queue, queued, (priority << _PARENT_BITS | _LAST_PARENT - current) << _MOVE_BITS | move)
            queued += 1
            used += 1
        if not queued:
            return _EXHAUSTED, used
        entry = pop(queue, queued)
        queued -= 1
        current += 1
        node = nodes[current]
        node.parent = _LAST_PARENT - (entry >> _MOVE_BITS & _LAST_PARENT)
        node.depth = nodes[node.parent].depth + 1
        copy_record(node.state, nodes[node.parent].state)
        _advance(node.state, entry & (1 << _MOVE_BITS) - 1, complete)
    return current, used


@jitable
def _longest_jump(state: Record, keys: Array, words: Array, moves: Array, complete: bool) -> tuple[int, int]:
    """The move that leads to the latest of these positions, and the index of that."""
    best = NO_MOVE
    furthest = -1
    for move in moves[: _list_moves(state, complete, words, moves)]:
        child = copy_of(state)
        _advance(child, move, complete)
        after = _key(child)
        for index in range(furthest + 1, len(keys)):
            if keys[index] == after:
                best = move
                furthest = index
    return best, furthest


@driver
def _write_line(nodes: Array, won: int, keys: Array, words: Array, moves: Array, complete: bool, line: Array) -> int:
    """Write the actions to `won`, cutting every corner. Returns their number, or -1 if `line` has no room for them."""
    for depth in range(len(keys) - 1, -1, -1):
        keys[depth] = _key(nodes[won].state)
        won = nodes[won].parent
    state = copy_of(nodes[0].state)
    reached = length = 0
    while not is_won(state):
        move, jump = _longest_jump(state, keys[reached + 1 :], words, moves, complete)
        reached += 1 + jump
        if move == NO_MOVE:
            return -1
        while move != NO_MOVE:
            spelling = scratch(SPELLING)
            spell(state, move, spelling)
            if length + spelling.count > len(line):
                return -1
            for i in range(spelling.count):
                line[length] = spelling.actions[i]
                play(state, line[length])
                length += 1
            forced = _next_forced(state, complete)
            move = NO_MOVE if forced == NO_MOVE else action_of(state, forced)
    return length


@cache
def _weights(attempt: int, by_runs: bool) -> Array:
    """For `judge`, each scaled at random after the first attempt. They are the same for every deal."""
    draws = (substreams(stream_of(attempt, "solver"), np.arange(TERMS)) & 0xFFFF) / 0xFFFF
    return TIDINESS[int(by_runs)] * (3 ** (2 * draws - 1) if attempt else 1.0)


def _attempts() -> Iterator[tuple[int, bool]]:
    """The size of each, and whether it is complete. A search that goes astray early stays lost, so most are narrow."""
    size = _SMALLEST_ATTEMPT
    while True:
        yield from [(min(size, _LARGEST_ATTEMPT), False)] * 4
        yield min(4 * size, _LARGEST_ATTEMPT), True
        size *= 5


def solve_described(game: Game, states: Array, budget: int) -> Solution:
    """Solve `states[0]`, generating at most `budget` positions."""
    words = np.zeros(1, move_set_type(game.n_actions))["moves"][0]
    moves = np.empty(MOST_ACTIONS, np.int64)
    used = 0
    only_complete = False
    for attempt, (size, complete) in enumerate(_attempts()):
        if only_complete:
            size = _LARGEST_ATTEMPT
            complete = True
        size = min(size, budget - used)
        nodes = np.empty(size + 1, _NODE)
        nodes[:1] = np.zeros(1, _NODE)
        nodes["state"][:1] = states
        nodes["state"]["open_cards"][0] = True
        seen = np.zeros(table_size(size + 2), np.int64)
        weights = _weights(attempt, bool(states["by_runs"][0]))
        won, cost = _search(nodes, np.empty(size + 1, np.int64), seen, words, moves, weights, complete)
        used += cost
        if won == _EXHAUSTED and complete:
            return Solution(LOST, (), used)
        if won >= 0:
            line = np.empty(game.max_steps, np.int64)
            length = _write_line(nodes, won, np.empty(nodes["depth"][won] + 1, np.int64), words, moves, complete, line)
            if length >= 0:
                return Solution(WON, tuple(line[:length].tolist()), used)
        if used >= budget:
            break
        only_complete |= won == _EXHAUSTED  # every narrow attempt would end the same way
    return Solution(UNKNOWN, (), used)
