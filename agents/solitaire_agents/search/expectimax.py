"""Looking past the next reveal: one layer of expectimax over the best few afterstates of a search.

Each finalist meets the same outcomes, and is worth the mean of what the planner finds after them. The outcomes are
listed if the game can list them. Otherwise they are determinizations: random orders of the unknown cards.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from solitaire_agents.search.planner import FORMULA, ROOT, Tree, needed_moves, planner
from solitaire_agents.search.planning import AFTERSTATE, Planning, moves_of
from solitaire_envs.core.game import Rules
from solitaire_envs.jit.chance import random_below
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type
from solitaire_envs.jit.machine import copy_of, copy_record

# Expectimax pays only among afterstates of nearly equal value, and in games that may still be won.
_MOST_FINALISTS = 4
_CLOSE_ENOUGH = 0.7
_FULL_EFFORT_FROM = 0.1

# An afterstate's own value counts as this many determinizations, or as this share of a whole list of outcomes.
_PRIOR_OF_NETWORK = 200.0
_PRIOR_OF_FORMULA = 10.0
_PRIOR_BESIDE_LIST = 0.3

FINALISTS = record_type(
    nodes=(np.int64, _MOST_FINALISTS),
    totals=(np.float64, _MOST_FINALISTS),
    weight=np.float64,  # a total over this is a finalist's value
    count=np.int64,  # 0 if expectimax did not run
)


@jitable
def _too_many(state: Record, move: int) -> int:
    return 0


@jitable
def _as_they_are(state: Record, move: int, outcome: int) -> None:
    pass


@jitable
def _best_between(tree: Tree, floor: float, ceiling: float) -> int:
    """The afterstate of the highest value within these bounds, or ROOT."""
    best = ROOT
    for index in range(tree.progress[0].count):
        if floor < tree.nodes[index].value < ceiling and tree.nodes[index].kind == AFTERSTATE:
            best = index
            floor = tree.nodes[index].value
    return best


@cache
def expectimax(rules: Rules, planning: Planning, width: int) -> Callable[..., int]:
    """(tree, spare, finalists, best, weights, effort, history, rng, nodes): the node to head for instead of `best`.

    It is `jitable`. `spare` is a second tree, for the searches after each outcome, which share `nodes`.
    """
    moves = moves_of(planning)
    begin = moves.begin
    finish = moves.finish
    key = moves.key
    outcomes = moves.outcomes or _too_many
    arrange = moves.arrange or _as_they_are
    determinize = rules.shuffle_hidden
    search = planner(rules, planning, width)
    needed = needed_moves(moves)
    prior = _PRIOR_OF_FORMULA if width == FORMULA else _PRIOR_OF_NETWORK
    reach = planning.reach

    @jitable
    def pick_finalists(tree: Tree, floor: float, finalists: Record) -> None:
        """The best afterstates above `floor`, each made into the position that is really played, and no two alike."""
        ceiling = 1.0
        while finalists.count < _MOST_FINALISTS:
            index = _best_between(tree, floor, ceiling)
            if index == ROOT:
                break
            node = tree.nodes[index]
            ceiling = node.value * (1 - 1e-5)  # equal values mean symmetry
            copy_record(node.state, tree.nodes[ROOT].state)
            for move in tree.line[: needed(tree, index)]:
                begin(node.state, move)
            node.key = key(node.state) + node.move
            is_new = True
            for other in finalists.nodes[: finalists.count]:
                is_new &= tree.nodes[other].key != node.key
            finalists.nodes[finalists.count] = index
            finalists.count += is_new

    @jitable
    def count_outcomes(tree: Tree, best: int, finalists: Record) -> int:
        """How many there are, if they can be listed and are as many for all finalists. Otherwise 0."""
        listed = outcomes(tree.nodes[best].state, tree.nodes[best].move)
        for index in finalists.nodes[: finalists.count]:
            if outcomes(tree.nodes[index].state, tree.nodes[index].move) != listed:
                return 0
        return listed

    @jitable
    def after_outcome(state: Record, move: int, listed: int, outcome: int, rng: Record) -> None:
        """Turn up the afterstate's cards. `rng` stays as it is, so that the next finalist meets the same ones."""
        if listed:
            arrange(state, move, outcome)
        else:
            determinize(state, copy_of(rng))
        finish(state, move)

    @jitable
    def choose(
        tree: Tree,
        spare: Tree,
        finalists: Record,
        best: int,
        weights: Array,
        first_effort: Record,
        history: Array,
        rng: Record,
        nodes: int,
    ) -> int:
        value = tree.nodes[best].value
        pick_finalists(tree, _CLOSE_ENOUGH * value, finalists)
        if finalists.count < 2 or tree.nodes[best].kind != AFTERSTATE:
            finalists.count = 0
            return best
        budget = nodes * min(1.0, value / _FULL_EFFORT_FROM)
        listed = count_outcomes(tree, best, finalists)
        finalists.weight = _PRIOR_BESIDE_LIST * listed if listed else prior
        for i in range(finalists.count):
            finalists.totals[i] = tree.nodes[finalists.nodes[i]].value * finalists.weight
        effort = copy_of(first_effort)
        effort.nodes = int(budget) // (finalists.count * listed) if listed else reach
        outcome = 0
        while outcome < listed if listed else budget >= 1:
            rng.stream += random_below(rng, 1 << 32)
            for i in range(finalists.count):
                finalist = tree.nodes[finalists.nodes[i]]
                state = copy_of(finalist.state)
                after_outcome(state, finalist.move, listed, outcome, rng)
                found = search(spare, state, weights, effort, history, spare.no_mask)
                finalists.totals[i] += max(spare.nodes[found].value, 0.0)
                budget -= spare.progress[0].used
            finalists.weight += 1
            outcome += 1
        winner = 0
        for i in range(finalists.count):
            if finalists.totals[i] > finalists.totals[winner]:
                winner = i
        return finalists.nodes[winner]

    return choose
