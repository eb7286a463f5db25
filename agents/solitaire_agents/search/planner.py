"""The planner: one best-first search over what the player knows, for every game.

It starts from a position rebuilt from an observation, and stops at afterstates, where a move has been made and
its card has yet to turn up. A network, or the game's formula, values the afterstates and orders the search on the way.
`planner` has the search, in three steps: expand a node, value its children, select the next node. `needed_moves` then
cuts the chosen line down to the moves that cannot wait.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from solitaire_agents.search.actions import first_action
from solitaire_agents.search.heap import pop, push
from solitaire_agents.search.planning import (
    AFTERSTATE,
    MOVES_FOR_AN_ACTION,
    PASSING,
    TOKENS,
    Moves,
    Planning,
    moves_of,
)
from solitaire_agents.search.value_network import network_for, sigmoid
from solitaire_envs.core.game import Rules
from solitaire_envs.jit.chance import mix
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, records, subroutine
from solitaire_envs.jit.machine import copy_record, scratch
from solitaire_envs.jit.moves import NO_MOVE
from solitaire_envs.jit.seen import in_history, table_size

FORMULA = 0
"""In place of a network's width: value positions by the game's formula."""

ROOT = 0
NO_VALUE = -1.0

EFFORT = record_type(
    nodes=np.int64,  # the budget; with none, the planner looks one move ahead
    longest=np.int64,  # the most moves in a line, if `through`
    hopeless=np.float64,  # positions below this share of the best afterstate are dropped
    level=np.float64,  # log-odds that are taken from every value
    through=np.bool_,  # in training with no unknown card: search past the afterstates, for a win
)

_PROGRESS = record_type(
    count=np.int64,  # the nodes in the tree
    used=np.int64,  # of the budget
    queued=np.int64,
    scanned=np.int64,  # every PASSING node before this one has been expanded
    best=np.int64,  # the afterstate, or lost ending, of the highest value
    has_afterstate=np.bool_,
)

_NO_NODE = -1
_NODE_BITS = 26
_PATIENCE = 8  # how many times its budget a search may spend on finding its first afterstate
_ROOM_FOR_A_ROUND = 1 << 14  # PASSING positions cost no budget, but they need room
_EVERY_PLACE = -1


class Tree(NamedTuple):
    """The memory of a search: positions, each with the move that led to it."""

    nodes: Array
    progress: Array
    """One record about the last search."""
    queue: Array
    slots: Array
    """A hash table of node numbers plus one, which spots repeated positions."""
    moves: Array
    """Room for one position's candidates."""
    line: Array
    """The moves that `trace` found."""
    tokens: Array
    no_mask: Array
    """The empty mask, with which a search may start with any action."""


@cache
def _node_type(state: np.dtype[Any]) -> np.dtype[Any]:
    return record_type(
        state=state,
        key=np.int64,
        value=np.float64,
        parent=np.int32,
        children=np.int32,  # the first; the others follow it
        move=np.int32,
        slot=np.int32,
        depth=np.int32,
        kind=np.int8,
        expanded=np.bool_,
    )


def efforts_for(planning: Planning, width: int, **fields: Any) -> Array:
    """An array of one EFFORT."""
    efforts = records(1, EFFORT)
    if width != FORMULA:  # whose values are only an order
        efforts["hopeless"] = planning.hopeless
    for name, value in fields.items():
        efforts[name] = value
    return efforts


def room_for(nodes: int) -> int:
    """The size of a tree for this budget."""
    return 2 * _PATIENCE * nodes + _ROOM_FOR_A_ROUND


def new_tree(rules: Rules, size: int) -> Tree:
    """An empty tree with room for `size` nodes."""
    return Tree(
        nodes=records(size, _node_type(rules.state)),
        progress=records(1, _PROGRESS),
        queue=np.zeros(size, np.int64),
        slots=np.zeros(table_size(size), np.int32),
        moves=np.zeros(MOVES_FOR_AN_ACTION * rules.n_actions, np.int64),
        line=np.zeros(size, np.int64),
        tokens=records(1, TOKENS),
        no_mask=np.zeros(0, np.bool_),
    )


@jitable
def _admit(tree: Tree, key: int) -> bool:
    """Count the next node in under this key, unless another has it. An afterstate repeats only another afterstate."""
    index = tree.progress[0].count
    is_afterstate = tree.nodes[index].kind == AFTERSTATE
    slot = key & (len(tree.slots) - 1)
    while tree.slots[slot]:
        other = tree.nodes[tree.slots[slot] - 1]
        if other.key == key and (other.kind == AFTERSTATE) == is_afterstate:
            return False
        slot = (slot + 1) & (len(tree.slots) - 1)
    tree.nodes[index].key = key
    tree.nodes[index].slot = slot
    tree.slots[slot] = index + 1
    tree.progress[0].count = index + 1
    return True


@jitable
def _plant(tree: Tree, start: Record, key: int) -> None:
    """Forget the last search, and make `start` the root."""
    progress = tree.progress[0]
    for node in range(progress.count):
        tree.slots[tree.nodes[node].slot] = 0
    copy_record(progress, scratch(_PROGRESS))
    progress.used = 1
    progress.scanned = ROOT + 1
    root = tree.nodes[ROOT]
    copy_record(root.state, start)
    root.kind = PASSING
    root.value = NO_VALUE
    root.depth = 0
    _admit(tree, key)


@jitable
def _offer(tree: Tree, node: int) -> None:
    """Head for this node, if it is the best so far."""
    if tree.nodes[node].value > tree.nodes[tree.progress[0].best].value:
        tree.progress[0].best = node


@jitable
def _enqueue(tree: Tree, node: int, logit: float) -> None:
    priority = int(-max(min(logit, 1e3), -1e3) * 2**20)
    push(tree.queue, tree.progress[0].queued, priority << _NODE_BITS | node)
    tree.progress[0].queued += 1


@jitable
def _first_in_queue(tree: Tree) -> int:
    return tree.queue[0] & ((1 << _NODE_BITS) - 1)


@jitable
def _select(tree: Tree, effort: Record) -> int:
    """The node to expand next: any PASSING one, else the best in the queue. _NO_NODE ends the search."""
    nodes = tree.nodes
    progress = tree.progress[0]
    while progress.scanned < progress.count:
        progress.scanned += 1
        if nodes[progress.scanned - 1].kind == PASSING:
            return progress.scanned - 1
    if not progress.queued:
        return _NO_NODE
    node = _first_in_queue(tree)
    budget = effort.nodes * (1 if progress.has_afterstate or effort.through else _PATIENCE)
    if progress.used >= budget or progress.count == len(nodes):
        return _NO_NODE
    if nodes[node].value < effort.hopeless * nodes[progress.best].value:
        return _NO_NODE
    pop(tree.queue, progress.queued)
    progress.queued -= 1
    return node


@jitable
def _destination(tree: Tree, effort: Record) -> int:
    """The best afterstate. A search that found none, or that looks one move ahead, may pause at a better position."""
    progress = tree.progress[0]
    if progress.queued and (effort.nodes == 0 or not progress.has_afterstate):
        _offer(tree, _first_in_queue(tree))
    return progress.best


@cache
def evaluator(planning: Planning, width: int) -> Callable[[Record, int, Array, Record], float]:
    """(state, move, weights, tokens): the log-odds of winning."""
    if width == FORMULA:
        formula = planning.formula
        assert formula is not None

        @jitable
        def by_formula(state: Record, move: int, weights: Array, tokens: Record) -> float:
            return formula(state, move, weights)

        return by_formula
    activations, forward, _ = network_for(planning, width)

    @jitable
    def by_network(state: Record, move: int, weights: Array, tokens: Record) -> float:
        return forward(state, move, weights, tokens, scratch(activations))

    return by_network


@cache
def planner(rules: Rules, planning: Planning, width: int) -> Callable[[Tree, Record, Array, Record, Array, Array], int]:
    """(tree, state, weights, effort, history, mask): the node to head for; ROOT if there is none. `jitable`.

    It avoids the positions in `history`. Unless `mask` is empty, the first action is one that it allows.
    """
    moves = moves_of(planning)
    candidates = moves.candidates
    begin = moves.begin
    finish = moves.finish
    key = moves.key
    is_won = rules.is_won
    cleared = rules.cleared
    log_odds = evaluator(planning, width)
    first = first_action(moves)

    @jitable
    def add_child(tree: Tree, parent: int, parent_key: int, move: int, history: Array) -> bool:
        """Add the node that a move leads to, if it is new."""
        child = tree.nodes[tree.progress[0].count]
        copy_record(child.state, tree.nodes[parent].state)
        child.kind = begin(child.state, move)
        child.value = NO_VALUE
        child.expanded = False
        child.parent = parent
        child.move = move
        child.depth = tree.nodes[parent].depth + 1
        child_key = key(child.state)
        if child.kind != AFTERSTATE and in_history(history, child_key):
            return False
        if child.kind == AFTERSTATE and child_key == parent_key:  # they differ only in what is about to happen
            child_key = mix(child_key + move)
        return _admit(tree, child_key)

    @jitable
    def evaluate(tree: Tree, index: int, weights: Array, effort: Record) -> None:
        """Value a new node. An afterstate is a leaf, and any other node joins the queue."""
        node = tree.nodes[index]
        logit = log_odds(node.state, node.move if node.kind == AFTERSTATE else NO_MOVE, weights, tree.tokens[0])
        logit -= effort.level
        node.value = sigmoid(logit)
        if node.kind == AFTERSTATE and not effort.through:
            tree.progress[0].has_afterstate = True
            _offer(tree, index)
        else:
            _enqueue(tree, index, logit)

    @jitable
    def expand(tree: Tree, index: int, weights: Array, effort: Record, history: Array, mask: Array) -> int:
        """Add and value a node's children. Returns a node that has won, or _NO_NODE."""
        progress = tree.progress[0]
        node = tree.nodes[index]
        node.expanded = True
        node.children = progress.count
        if node.kind == AFTERSTATE:
            finish(node.state, node.move)
        if is_won(node.state):
            return index
        count = candidates(node.state, tree.moves)
        if count == 0:  # of lost endings, prefer the one that clears most
            node.value = 1e-40 * cleared(node.state)
            _offer(tree, index)
        if effort.through and node.depth >= effort.longest:
            return _NO_NODE
        here = key(node.state)
        for move in tree.moves[:count]:
            if progress.count == len(tree.nodes):
                break
            if index == ROOT and len(mask) and not mask[first(node.state, move)]:
                continue
            if not add_child(tree, index, here, move, history):
                continue
            child = progress.count - 1
            progress.used += tree.nodes[child].kind != AFTERSTATE
            if is_won(tree.nodes[child].state):
                return child
            if tree.nodes[child].kind != PASSING:
                evaluate(tree, child, weights, effort)
        return _NO_NODE

    @subroutine
    def search(tree: Tree, start: Record, weights: Array, effort: Record, history: Array, mask: Array) -> int:
        _plant(tree, start, key(start))
        node = tree.progress[0].best  # the root
        while node != _NO_NODE:
            won = expand(tree, node, weights, effort, history, mask)
            if won != _NO_NODE:
                tree.nodes[won].value = 1.0
                return won
            node = _select(tree, effort)
        return _destination(tree, effort)

    return search


@jitable
def trace(tree: Tree, node: int) -> int:
    """Write the moves from the root to a node into `tree.line`, and return their number."""
    length = int(tree.nodes[node].depth)
    for place in range(length - 1, -1, -1):
        tree.line[place] = tree.nodes[node].move
        node = tree.nodes[node].parent
    return length


@cache
def fruitfulness(rules: Rules) -> Callable[[Tree, int], bool]:
    """(tree, node): whether the line to a node turns up a card or clears one."""
    cleared = rules.cleared

    @jitable
    def bears_fruit(tree: Tree, node: int) -> bool:
        return tree.nodes[node].kind == AFTERSTATE or cleared(tree.nodes[node].state) > cleared(tree.nodes[ROOT].state)

    return bears_fruit


@jitable
def _soonest(nodes: Array, afterstate: int) -> int:
    """The first afterstate on the way to this one that the same move leads to."""
    move = nodes[afterstate].move
    ancestor = int(nodes[afterstate].parent)
    while ancestor != ROOT:
        ancestor = nodes[ancestor].parent
        child = int(nodes[ancestor].children)
        found = afterstate
        while child < found and nodes[child].parent == ancestor:
            if nodes[child].move == move and nodes[child].kind == AFTERSTATE:
                afterstate = child
            child += 1
    return afterstate


@cache
def needed_moves(moves: Moves) -> Callable[[Tree, int], int]:
    """(tree, node): like `trace`, but without the moves that can wait until the afterstate's card has turned up.

    Those should wait, because the card may show a better use for them.
    """
    if (touches := moves.touches) is None:
        return trace
    reveals_early = moves.hurries

    @jitable
    def places_of(nodes: Array, node: int) -> int:
        return touches(nodes[nodes[node].parent].state, nodes[node].move)

    @subroutine
    def needed(tree: Tree, node: int) -> int:
        nodes = tree.nodes
        if nodes[node].kind != AFTERSTATE:
            return trace(tree, node)
        if reveals_early and places_of(nodes, node) != _EVERY_PLACE:
            node = _soonest(nodes, node)
        end = int(nodes[node].depth)
        first = end
        involved = 0
        while node != ROOT:
            places = places_of(nodes, node)
            if first == end or places & involved:
                first -= 1
                involved |= places
                tree.line[first] = nodes[node].move
            node = nodes[node].parent
        for place in range(end - first):
            tree.line[place] = tree.line[first + place]
        return end - first

    return needed
