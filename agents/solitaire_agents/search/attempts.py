"""Best-first search for a whole win, in attempts. It is the one loop behind the solvers and the network's search.

A search that goes astray early can stay lost for millions of nodes, while a differently biased one wins in thousands.
So a caller lists attempts, each with its own weights and size. The loop's only prune is to skip a position whose key it
has met. If the queue runs dry, it has tried every position that the moves can reach.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from solitaire_agents.search.actions import action_writer
from solitaire_agents.search.heap import pop, push, push_and_pop
from solitaire_agents.search.planning import AFTERSTATE, MOVES_FOR_AN_ACTION, Moves
from solitaire_agents.search.solution import LOST, UNKNOWN, WON, Solution
from solitaire_envs.core.game import Game, Rules
from solitaire_envs.jit.chance import mix, stream_of, substreams
from solitaire_envs.jit.compiling import Array, Record, driver, jitable, record_type
from solitaire_envs.jit.machine import copy_of, copy_record, prefetch, scratch
from solitaire_envs.jit.moves import NO_MOVE
from solitaire_envs.jit.seen import table_size

# Together these keep a worker under 1 GiB.
_MOST_NODES = 8_000_000  # in one attempt
_BYTES_FOR_STATES = 400 * 2**20

_ROOT = 0
_EXHAUSTED = -1
_OUT_OF_NODES = -2

# A queue entry packs a cost, the parent's index, and which child this is. Of equal costs, the newer parent wins.
_CHILD_BITS = 14
_PARENT_BITS = 24
_LAST_CHILD = (1 << _CHILD_BITS) - 1
_LAST_PARENT = (1 << _PARENT_BITS) - 1
HIGHEST_COST = (1 << 62 - _PARENT_BITS - _CHILD_BITS) - 1
_NO_ENTRY = 1 << 62

# An entry of the table of positions packs the high bits of a hash, and a moment.
_MOMENT_BITS = 16
_LAST_MOMENT = (1 << _MOMENT_BITS) - 1
_FREE = 0

_NO_SURVEY = record_type(nothing=np.int64)

# A position that has left the queue.
_NODE = record_type(
    move=np.int64,
    parent=np.int32,
    depth=np.int32,
    children=np.int32,  # where their moves start in the list of queued moves
    waiting=np.int32,  # how many of them are still queued
    slot=np.int32,  # which holds its state while some are
)


@jitable
def _nothing_forced(state: Record) -> int:
    return NO_MOVE


@jitable
def _timeless(state: Record) -> int:
    return 0


@jitable
def _no_survey(parent: Record, weights: Array) -> None:
    pass


@jitable
def _keep_all(parent: Record, moves: Array, count: int) -> int:
    return count


@dataclass(frozen=True, eq=False)
class Search:
    """Which moves an attempt makes, and in which order. All functions are `jitable`, and may read hidden cards."""

    moves: Moves
    cost: Callable[[Record, int, Record, Array], float]
    """(parent, move, child, weights): the cheapest position is tried first. Only the whole part of a cost counts.

    `child` is a state. `parent` has the fields `state`, `survey`, `depth` and `cost`; `move`, the last before
    it, forced or not; and `attempt`, which counts from 0.
    """
    proves: bool = True
    """Whether the moves and the key lose no win, so that running out of positions proves a loss."""
    forced: Callable[[Record], int] = _nothing_forced
    """(state): a move that is made at once after any other, or NO_MOVE. The positions in between are no nodes."""
    moment: Callable[[Record], int] = _timeless
    """(state): from 0 to 65,535. Of two positions with one key, the earlier must be able to win if the later can."""
    survey: np.dtype[Any] = _NO_SURVEY
    """A record for what `cost` would otherwise count anew for each child."""
    take_survey: Callable[[Record, Array], None] = _no_survey
    """(parent, weights): fill `parent.survey`, which is zeroed."""
    prune: Callable[[Record, Array, int], int] = _keep_all
    """(parent, moves, count): bring the candidates that are worth making to the front, and return their number."""


class Attempt(NamedTuple):
    search: Search
    weights: Array
    nodes: int


def growing(first: int, factor: int, repeats: int = 1) -> Iterator[int]:
    """Sizes for attempts, without end: `repeats` times `first`, then as often `factor` times that, and so on."""
    for power in itertools.count():
        yield from itertools.repeat(min(first * factor**power, _MOST_NODES), repeats)


@cache
def random_shares(attempt: int, count: int, purpose: str) -> Array:
    """Numbers from 0 to 1, all 0.5 in the first attempt. They are the same for every deal, so that verdicts repeat."""
    draws = substreams(stream_of(attempt, purpose), np.arange(count))
    return (draws & 0xFFFF) / 0xFFFF if attempt else np.full(count, 0.5)


def rescaled(weights: Array, attempt: int, purpose: str) -> Array:
    """After the first attempt, each weight is between a third and three times as large."""
    return weights * 3 ** (2 * random_shares(attempt, len(weights), purpose) - 1)


def search_for_a_win(game: Game, states: Array, budget: int, attempts: Iterable[Attempt], longest: int = 0) -> Solution:
    """Solve `states[0]`, generating at most `budget` positions in all.

    A line of more than `longest` actions, by default the game's step cap, does not count.
    If a search that proves nothing runs out of positions, the verdict is UNKNOWN with some of the budget left.
    """
    used = 0
    for number, (search, weights, size) in enumerate(attempts):
        explore, write_line = _drivers(game.rules, search)
        memory = _memory_for(game.rules, min(size, budget - used, _MOST_NODES))
        won, generated = explore(states, weights, number, *memory)
        used += generated
        if won == _EXHAUSTED:
            return Solution(LOST if search.proves else UNKNOWN, (), used)
        if won != _OUT_OF_NODES:
            line = np.empty(longest or game.max_steps, np.int64)
            length = write_line(states, memory.nodes, won, memory.queued_moves, line)
            if length <= len(line):
                return Solution(WON, tuple(line[:length].tolist()), used)
        del memory  # before the next attempt takes more
        if used >= budget:
            break
    return Solution(UNKNOWN, (), used)


class _Memory(NamedTuple):
    """Of one attempt. Only nodes with children in the queue keep a state, so most of it is never touched."""

    nodes: Array
    slots: Array
    spare_slots: Array
    queue: Array
    queued_moves: Array
    seen: Array
    candidates: Array
    children: Array
    digests: Array


def _memory_for(rules: Rules, size: int) -> _Memory:
    slots = min(size + 1, _BYTES_FOR_STATES // rules.state.itemsize)
    most_moves = MOVES_FOR_AN_ACTION * rules.n_actions
    return _Memory(
        nodes=np.empty(size + 1, _NODE),
        slots=np.empty(slots, rules.state),
        spare_slots=np.empty(slots, np.int64),
        queue=np.empty(size, np.int64),
        queued_moves=np.empty(size, np.int64),
        seen=np.zeros(table_size(size + 2), np.int64),
        candidates=np.empty(most_moves, np.int64),
        children=np.empty(most_moves, rules.state),
        digests=np.empty(most_moves, np.int64),
    )


@jitable
def _note_visit(seen: Array, digest: int, moment: int) -> int:
    """Keep the earliest moment at which a position was met. Returns that so far, or for a new one a later moment."""
    name = digest >> _MOMENT_BITS | 1  # never that of a free place
    place = digest & (len(seen) - 1)
    while (seen[place] != _FREE) & (seen[place] >> _MOMENT_BITS != name):
        place = (place + 1) & (len(seen) - 1)
    before = _LAST_MOMENT + 1 if seen[place] == _FREE else seen[place] & _LAST_MOMENT
    seen[place] = name << _MOMENT_BITS | min(moment, before)
    return before


@jitable
def _queue_entry(cost: float, parent: int, child: int) -> int:
    priority = int(max(min(cost, HIGHEST_COST), -HIGHEST_COST))
    return (priority << _PARENT_BITS | _LAST_PARENT - parent) << _CHILD_BITS | child


@jitable
def _read_entry(entry: int) -> tuple[int, int, int]:
    """The cost, the parent and the child."""
    parent = _LAST_PARENT - (entry >> _CHILD_BITS & _LAST_PARENT)
    return entry >> _PARENT_BITS + _CHILD_BITS, parent, entry & _LAST_CHILD


@jitable
def _link(nodes: Array, index: int, parent: int, move: int) -> None:
    nodes[index].parent = parent
    nodes[index].move = move
    nodes[index].depth = nodes[parent].depth + 1


@cache
def _drivers(rules: Rules, search: Search) -> tuple[Callable[..., tuple[int, int]], Callable[..., int]]:
    list_candidates = search.moves.candidates
    begin = search.moves.begin
    finish = search.moves.finish
    key = search.moves.key
    cost_of = search.cost
    forced = search.forced
    moment = search.moment
    has_moments = moment is not _timeless
    take_survey = search.take_survey
    prune = search.prune
    is_won = rules.is_won
    write_actions = action_writer(rules, search.moves)
    parent_type = record_type(
        state=rules.state, survey=search.survey, move=np.int64, depth=np.int64, cost=np.int64, attempt=np.int64
    )

    @jitable
    def advance(state: Record, move: int) -> int:
        """Make a move and those that it forces. Returns the last."""
        last = move
        while move != NO_MOVE:
            if begin(state, move) == AFTERSTATE:
                finish(state, move)
            last = move
            move = forced(state)
        return last

    @jitable
    def is_overtaken(state: Record, seen: Array) -> bool:
        """Whether the position was reached at an earlier moment while it waited in the queue."""
        return has_moments and _note_visit(seen, mix(key(state)), moment(state)) < moment(state)

    def explore(
        states: Array,
        weights: Array,
        attempt: int,
        nodes: Array,
        slots: Array,
        spare_slots: Array,
        queue: Array,
        queued_moves: Array,
        seen: Array,
        candidates: Array,
        children: Array,
        digests: Array,
    ) -> tuple[int, int]:
        """Returns the index of a won node, or why there is none; and how many positions it generated."""
        state = copy_of(states[0])
        nodes[_ROOT].depth = 0
        if is_won(state):
            return _ROOT, 0
        _note_visit(seen, mix(key(state)), moment(state))
        current = _ROOT
        last_move = NO_MOVE
        cost = used = queued = taken = spare = 0
        while True:
            node = nodes[current]
            node.children = used
            parent = scratch(parent_type)
            copy_record(parent.state, state)
            parent.move = last_move
            parent.depth = node.depth
            parent.cost = cost
            parent.attempt = attempt
            take_survey(parent, weights)
            count = 0 if is_overtaken(state, seen) else prune(parent, candidates, list_candidates(state, candidates))
            for i in range(count):  # all are made first, so that their places in `seen` are fetched side by side
                copy_record(children[i], state)
                advance(children[i], candidates[i])
                digests[i] = mix(key(children[i]))
                prefetch(seen, seen.itemsize * (digests[i] & (len(seen) - 1)))
            best = _NO_ENTRY  # the cheapest child mostly comes next, and then need not pass through the queue
            for i in range(count):
                move = candidates[i]
                child = children[i]
                now = moment(child)
                if _note_visit(seen, digests[i], now) <= now:
                    continue
                if used == len(queue):
                    return _OUT_OF_NODES, used
                if is_won(child):
                    _link(nodes, current + 1, current, move)
                    return current + 1, used + 1
                entry = _queue_entry(cost_of(parent, move, child, weights), current, used - node.children)
                if best != _NO_ENTRY:
                    push(queue, queued, max(entry, best))
                    queued += 1
                best = min(entry, best)
                queued_moves[used] = move
                used += 1
            if best != _NO_ENTRY:
                best = push_and_pop(queue, queued, best)
            elif queued:
                best = pop(queue, queued)
                queued -= 1
            else:
                return _EXHAUSTED, used

            node.waiting = used - node.children
            if node.waiting:
                if spare:
                    spare -= 1
                    node.slot = spare_slots[spare]
                elif taken < len(slots):
                    node.slot = taken
                    taken += 1
                else:
                    return _OUT_OF_NODES, used
                copy_record(slots[node.slot], state)

            cost, index, which = _read_entry(best)
            current += 1
            node = nodes[index]
            _link(nodes, current, index, queued_moves[node.children + which])
            copy_record(state, slots[node.slot])
            last_move = advance(state, nodes[current].move)
            node.waiting -= 1
            if not node.waiting:
                spare_slots[spare] = node.slot
                spare += 1

    def write_line(states: Array, nodes: Array, won: int, path: Array, line: Array) -> int:
        """Write the actions that lead to a node, and return their number. `path` is room for its moves."""
        depth = int(nodes[won].depth)
        for place in range(depth - 1, -1, -1):
            path[place] = nodes[won].move
            won = nodes[won].parent
        state = copy_of(states[0])
        length = 0
        for place in range(depth):
            move = path[place]
            while move != NO_MOVE:
                length = write_actions(state, move, line, length)
                move = forced(state)
        return length

    return driver(explore), driver(write_line)
