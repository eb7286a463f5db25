"""A batch of games in the hands of the planner."""

from typing import TYPE_CHECKING

import numpy as np

from solitaire_agents.policies.decisions import Decisions, GiveUp
from solitaire_agents.policies.policy import RESIGN, chances_of
from solitaire_agents.search.best_first import solve_by_network
from solitaire_agents.search.defaults import planning_for
from solitaire_agents.search.expectimax import FINALISTS
from solitaire_agents.search.planner import FORMULA, efforts_for, new_tree, room_for
from solitaire_agents.search.planning import SOLVING_NODES, Planning, moves_of
from solitaire_agents.search.plans import decision_reader, endgame_finder, follow_plans, plan_maker, plan_type
from solitaire_agents.search.solution import LOST, UNKNOWN, Solution
from solitaire_agents.search.value_network import aligned
from solitaire_agents.solvers.jobs import solve_state, under
from solitaire_envs.jit.compiling import Array, records
from solitaire_envs.jit.seen import histories
from solitaire_envs.runtime.checks import check_arrays, check_rows

if TYPE_CHECKING:
    from solitaire_agents.policies.searching import Evaluator, SearchingPolicy

_MOST_IN_ONE_SEARCH = 100_000
_MOST_REPEATS = 16  # plans in a row from positions seen before: the player is going in circles


def _endgame_budget(planning: Planning, nodes: int) -> int:
    """It grows with the budget for a plan, up to that for a whole game."""
    multiple = nodes // max(planning.reach, 1)
    return max(planning.endgame_nodes, min(multiple * planning.endgame_nodes, planning.solving_nodes))


class PlannedGames:
    """Each game follows a plan, and then gets the next."""

    def __init__(self, policy: "SearchingPolicy", evaluator: "Evaluator", seeds: Array) -> None:
        game = under(policy.game, policy.options)
        self.policy = policy
        self.game = game
        self.width = evaluator.width
        self.planning = planning_for(game)
        self.hidden = game.hides_cards(policy.options)
        looks_further = policy.nodes > evaluator.reach
        self.plans_whole_wins = looks_further and not self.hidden
        averages = self.planning.expectimax and (self.width != FORMULA or self.planning.formula_expectimax)
        self.expectimax_nodes = policy.nodes if looks_further and self.hidden and averages else 0
        self.solves_endgames = self.hidden and policy.with_solver and self.planning.knows_all is not None
        self.endgame_nodes = _endgame_budget(self.planning, policy.nodes)
        self.patience = self.planning.patience if evaluator.reach else 0
        if self.expectimax_nodes and evaluator.reach:
            reach = max(evaluator.reach, int(self.planning.first_factor * policy.nodes))
        elif self.expectimax_nodes or self.plans_whole_wins:
            reach = evaluator.reach
        else:
            reach = policy.nodes
        reach = min(reach, _MOST_IN_ONE_SEARCH)
        self.efforts = efforts_for(self.planning, self.width, nodes=reach)
        self.tree = new_tree(game.rules, room_for(reach))
        self.spare = new_tree(game.rules, room_for(reach) if self.expectimax_nodes else 1)
        self.finalists = records(1, FINALISTS)
        self.weights = aligned(evaluator.weights)
        self.rngs = chances_of(seeds)
        self.plans = records(len(seeds), plan_type(game.max_steps))
        self.visited = histories(len(seeds), game.max_steps)
        self.reasons = np.full(len(seeds), GiveUp.NO_PLAN, np.int8)
        """Why a game was given up, if it was."""
        self.has_moved = False
        self.decisions: Decisions | None = None

    def explain(self) -> Decisions:
        """From now on, each call also writes what the planner decided into the result."""
        self.decisions = Decisions.blank(len(self.plans), self.game.n_actions)
        return self.decisions

    def __call__(self, observations: Array, masks: Array) -> Array:
        observations, masks = check_arrays(self.game, observations, masks, len(self.plans))
        if not self.has_moved:
            states = check_rows(self.game, self.policy.options, observations, masks, np.arange(len(self.plans)))
            self.has_moved = True
            if self.plans_whole_wins:
                self._plan_wins(states)
        actions = np.empty(len(self.plans), np.int64)
        rows = np.empty(len(self.plans), np.int64)
        rows = rows[: follow_plans(self.plans, masks, moves_of(self.planning).give_up, actions, rows)]
        if self.decisions:
            self._explain_followed(self.decisions, actions)
        if len(rows):
            states = check_rows(self.game, self.policy.options, observations, masks, rows)
            if self.solves_endgames:
                states, rows = self._solve_endgames(states, rows, actions)
            self._make_plans(states, masks, rows, actions)
            if self.hidden:
                self._give_up(self.plans["repeats"] > _MOST_REPEATS, GiveUp.CIRCLES)
            if self.hidden and self.patience:
                self._give_up(self.plans["fruitless"] > self.patience, GiveUp.NO_PROGRESS)
            boxed_in = self.plans["given_up"][rows]
            if not self.hidden and boxed_in.any():  # perhaps only by its own tracks
                self.visited[rows[boxed_in]] = 0
                self._make_plans(states[boxed_in], masks, rows[boxed_in], actions)
        if self.decisions:
            self.decisions.given_up[:] = np.where(self.plans["given_up"], self.reasons, GiveUp.NOT_YET)
        if self.policy.may_resign:
            actions[self.plans["given_up"]] = RESIGN
        return actions

    def _give_up(self, is_hopeless: Array, reason: GiveUp) -> None:
        self.reasons[is_hopeless & ~self.plans["given_up"]] = reason
        self.plans["given_up"] |= is_hopeless

    def _make_plans(self, states: Array, masks: Array, rows: Array, actions: Array) -> None:
        make_plans = plan_maker(self.game.rules, self.planning, self.width, self.expectimax_nodes > 0)
        search = self.tree, self.spare, self.finalists, self.weights, self.efforts, self.expectimax_nodes
        games = self.rngs, self.plans, self.visited
        if self.decisions is None or self.width == FORMULA:
            make_plans(*search, *games, states, masks, rows, actions)
            return
        for i, row in enumerate(rows):  # one at a time, since the tree holds only the last search
            chosen = make_plans(*search, *games, states[i : i + 1], masks, rows[i : i + 1], actions)
            if self.plans["given_up"][row]:
                continue
            values = self.decisions.values[row]
            values[actions[row]] = decision_reader(self.planning)(self.tree, self.finalists, chosen, values)
            self.plans["value"][row] = values[actions[row]]

    def _explain_followed(self, decisions: Decisions, actions: Array) -> None:
        planned = self.plans["length"] > 0
        decisions.planned[:] = planned
        decisions.values[:] = np.nan
        if self.width != FORMULA:
            decisions.values[planned, actions[planned]] = self.plans["value"][planned]

    def _plan_wins(self, states: Array) -> None:
        """Search for a whole win, first by the network and then with what is left of the budget by the solver."""
        nodes = self.policy.nodes
        network_nodes = nodes
        if self.policy.with_solver:  # a network's nodes are dear, so a hard deal is better left to the solver
            network_nodes = min(nodes, self.planning.open_nodes * max(nodes // SOLVING_NODES, 1))
        for row in range(len(states)):
            state = states[row : row + 1]
            solution = solve_state(self.game, state, 1)
            if solution.verdict != LOST:
                solution = solve_by_network(self.game, state, network_nodes, self.weights, self.width)
            if solution.verdict == UNKNOWN and network_nodes < nodes:
                solution = solve_state(self.game, state, nodes - network_nodes)
            self._adopt(row, solution)

    def _solve_endgames(self, states: Array, rows: Array, actions: Array) -> tuple[Array, Array]:
        """Ask the solver, once, where the player has come to know every card. Returns what is left to plan."""
        is_settled = np.empty(len(rows), np.bool_)
        endgame_finder(self.planning)(self.plans, states, rows, is_settled)
        for i in np.flatnonzero(is_settled):
            row = rows[i]
            solution = solve_state(self.game, states[i : i + 1], self.endgame_nodes)
            self._adopt(row, solution)
            is_settled[i] = solution.verdict != UNKNOWN
            if solution.actions:
                actions[row] = solution.actions[0]
                self.plans["made"][row] = 1
            if solution.actions and self.decisions and self.width != FORMULA:
                self.decisions.values[row, actions[row]] = 1.0
        return states[~is_settled], rows[~is_settled]

    def _adopt(self, row: int, solution: Solution) -> None:
        """Make a solver's line a game's plan, or give the game up if it is lost."""
        plan = self.plans[row]
        plan.actions[: len(solution.actions)] = solution.actions
        plan.length = len(solution.actions)
        plan.made = 0
        plan.value = 1.0
        plan.solved = True
        if solution.verdict == LOST:
            plan.given_up = True
            self.reasons[row] = GiveUp.PROVED_LOST
