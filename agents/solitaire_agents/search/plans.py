"""Plans: the planner's lines as single actions, made and followed for a batch of games at once."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from solitaire_agents.search.actions import action_writer, first_action
from solitaire_agents.search.expectimax import expectimax
from solitaire_agents.search.planner import (
    FORMULA,
    NO_VALUE,
    ROOT,
    Tree,
    evaluator,
    fruitfulness,
    needed_moves,
    planner,
    trace,
)
from solitaire_agents.search.planning import AFTERSTATE, Planning, moves_of
from solitaire_envs.core.game import Rules
from solitaire_envs.jit.compiling import Array, Record, driver, jitable, record_type
from solitaire_envs.jit.machine import clear, copy_of
from solitaire_envs.jit.moves import NO_MOVE
from solitaire_envs.jit.seen import add_to_history, in_history

_LONGEST_FORCED_RUN = 64  # more forced moves in a row are likely to be a circle, which only a search can tell


@cache
def plan_type(longest: int) -> np.dtype[Any]:
    """What a player remembers of one game. Of a longer line it keeps the start, and then plans again."""
    return record_type(
        value=np.float64,  # of the position that the plan leads to
        made=np.int32,
        length=np.int32,
        pauses=np.int32,  # plans that ended short of an afterstate
        fruitless=np.int32,  # the latest plans that neither turned up a card nor cleared one
        repeats=np.int32,  # the latest plans that started where an earlier one had
        forced=np.int32,  # the latest moves that left no choice
        given_up=np.bool_,
        solved=np.bool_,  # the solver has had its turn
        actions=(np.uint16, longest),
    )


@jitable
def count_legal(mask: Array) -> int:
    """How many actions a mask allows."""
    count = 0
    for action in range(len(mask)):
        count += mask[action]
    return count


@jitable
def nth_legal(mask: Array, n: int) -> int:
    """The allowed action that has `n` others before it, or 0 if there are too few."""
    for action in range(len(mask)):
        n -= mask[action]
        if n < 0:
            return action
    return 0


@cache
def endgame_finder(planning: Planning) -> Callable[[Array, Array, Array, Array], None]:
    """A driver that marks those of some rows whose player knows every card, and has yet to ask the solver."""
    knows_all = planning.knows_all
    assert knows_all is not None

    def find_endgames(plans: Array, states: Array, rows: Array, marks: Array) -> None:
        for i, row in enumerate(rows):
            marks[i] = not plans[row].solved and knows_all(states[i])

    return driver(find_endgames)


@driver
def follow_plans(plans: Array, masks: Array, give_up: int, actions: Array, rows: Array) -> int:
    """Make the planned and the only moves. Lists the rows that need a plan, with an action in case none is found."""
    count = 0
    for row in range(len(masks)):
        plan = plans[row]
        mask = masks[row]
        if plan.made < plan.length and mask[plan.actions[plan.made]]:
            actions[row] = plan.actions[plan.made]
            plan.made += 1
            continue
        plan.length = 0
        actions[row] = give_up if give_up != NO_MOVE and mask[give_up] else nth_legal(mask, 0)
        has_choice = count_legal(mask) > 1
        is_finished = not has_choice and actions[row] == 0
        plan.forced = 0 if has_choice or is_finished else plan.forced + 1
        if not plan.given_up and (has_choice or plan.forced > _LONGEST_FORCED_RUN):
            rows[count] = row
            count += 1
    return count


@cache
def _plan_writer(rules: Rules, planning: Planning) -> Callable[[Array, Record, Record], None]:
    write_actions = action_writer(rules, moves_of(planning))

    @jitable
    def write_plan(line: Array, start: Record, plan: Record) -> None:
        """Write a line of moves into a plan, as single actions."""
        state = copy_of(start)
        length = 0
        for move in line:
            length = write_actions(state, move, plan.actions, length)
        plan.made = 0
        plan.length = min(length, len(plan.actions))

    return write_plan


@jitable
def _keep_best(
    tree: Tree,
    spare: Tree,
    finalists: Record,
    best: int,
    weights: Array,
    effort: Record,
    history: Array,
    rng: Record,
    nodes: int,
) -> int:
    return best


@jitable
def _no_level(state: Record, move: int, weights: Array, tokens: Record) -> float:
    return 0.0


@jitable
def _note_pause(plan: Record, history: Array, key: int) -> None:
    """No card will turn up on this plan, so the game could come back to its start, and must not."""
    plan.repeats = plan.repeats + 1 if in_history(history, key) else 0
    plan.pauses += 1
    if plan.pauses % len(plan.actions) == 0:
        clear(history)
    add_to_history(history, key)


@cache
def plan_maker(rules: Rules, planning: Planning, width: int, with_expectimax: bool) -> Callable[..., int]:
    """A driver that gives each of some rows a new plan and its first action. It returns the last row's chosen node."""
    key = moves_of(planning).key
    search = planner(rules, planning, width)
    look_further = expectimax(rules, planning, width) if with_expectimax else _keep_best
    needed = needed_moves(moves_of(planning))
    first = first_action(moves_of(planning))
    bears_fruit = fruitfulness(rules)
    write_plan = _plan_writer(rules, planning)
    level_of = evaluator(planning, width) if width == FORMULA and planning.formula_is_relative else _no_level

    def make_plans(
        tree: Tree,
        spare: Tree,
        finalists: Array,
        weights: Array,
        efforts: Array,
        nodes: int,
        rngs: Array,
        plans: Array,
        histories: Array,
        states: Array,
        masks: Array,
        rows: Array,
        actions: Array,
    ) -> int:
        chosen = ROOT
        for i, row in enumerate(rows):
            plan = plans[row]
            finalists[0].count = 0
            efforts[0].level = level_of(states[i], NO_MOVE, weights, tree.tokens[0])
            best = search(tree, states[i], weights, efforts[0], histories[row], masks[row])
            node = look_further(tree, spare, finalists[0], best, weights, efforts[0], histories[row], rngs[row], nodes)
            if tree.nodes[node].kind != AFTERSTATE:
                _note_pause(plan, histories[row], key(states[i]))
            plan.fruitless = 0 if bears_fruit(tree, node) else plan.fruitless + 1
            length = needed(tree, node)
            if length and not masks[row, first(states[i], tree.line[0])]:  # only the whole line's start was checked
                length = trace(tree, node)
            write_plan(tree.line[:length], states[i], plan)
            plan.value = tree.nodes[node].value
            plan.given_up = node == ROOT
            if not plan.given_up:
                actions[row] = plan.actions[0]
                plan.made = 1
            chosen = node
        return chosen

    return driver(make_plans)


@cache
def action_weigher(rules: Rules, planning: Planning, width: int) -> Callable[..., None]:
    """A driver that gives each action the value of the best position that a search reached through it."""
    search = planner(rules, planning, width)
    first = first_action(moves_of(planning))

    def weigh(
        states: Array, tree: Tree, weights: Array, efforts: Array, history: Array, masks: Array, values: Array
    ) -> None:
        for row in range(len(masks)):
            search(tree, states[row], weights, efforts[0], history, masks[row])
            for index in range(tree.progress[0].count - 1, ROOT, -1):
                node = tree.nodes[index]
                parent = tree.nodes[node.parent]
                if node.parent == ROOT:
                    action = first(states[row], node.move)
                    if node.value != NO_VALUE and not values[row, action] >= node.value:
                        values[row, action] = node.value
                elif parent.expanded:  # what was found below a node replaces the guess about it
                    parent.value = node.value
                    parent.expanded = False
                else:
                    parent.value = max(parent.value, node.value)

    return driver(weigh)


@cache
def decision_reader(planning: Planning) -> Callable[..., float]:
    """A driver that reads from a finished search what its choice lay between, and returns the chosen node's value.

    Each action gets the value of the best alternative that starts with it.
    """
    first = first_action(moves_of(planning))

    @jitable
    def credit(tree: Tree, node: int, value: float, values: Array) -> None:
        trace(tree, node)
        action = first(tree.nodes[ROOT].state, tree.line[0])
        if not values[action] >= value:
            values[action] = value

    def read_decision(tree: Tree, all_finalists: Array, chosen: int, values: Array) -> float:
        finalists = all_finalists[0]
        value = tree.nodes[chosen].value
        for i in range(finalists.count):
            credit(tree, finalists.nodes[i], finalists.totals[i] / finalists.weight, values)
            if finalists.nodes[i] == chosen:
                value = finalists.totals[i] / finalists.weight
        if finalists.count == 0:
            may_pause = tree.nodes[chosen].kind != AFTERSTATE
            for index in range(ROOT + 1, tree.progress[0].count):
                node = tree.nodes[index]
                if node.value != NO_VALUE and (node.kind == AFTERSTATE or (may_pause and not node.expanded)):
                    credit(tree, index, min(node.value, value), values)  # the queue rounds values to six digits
        return value

    return driver(read_decision)
