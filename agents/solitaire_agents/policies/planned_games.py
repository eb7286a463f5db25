"""A batch of games in the hands of the planner."""

import itertools
from typing import TYPE_CHECKING

import numpy as np

from solitaire_agents.policies.decisions import Decisions, GiveUp
from solitaire_agents.policies.policy import RESIGN, chances_of
from solitaire_agents.policies.solved_games import SOLVING_NODES
from solitaire_agents.search.defaults import planning_for
from solitaire_agents.search.expectimax import FINALISTS
from solitaire_agents.search.planner import FORMULA, Tree, efforts_for, new_tree, room_for
from solitaire_agents.search.planning import moves_of
from solitaire_agents.search.plans import decision_reader, follow_plans, plan_maker, plan_type, win_finder
from solitaire_agents.search.solution import LOST
from solitaire_agents.search.value_network import aligned
from solitaire_agents.solvers.jobs import solve_state
from solitaire_envs.jit.compiling import Array, records
from solitaire_envs.jit.seen import histories
from solitaire_envs.runtime.checks import check_arrays, check_rows

if TYPE_CHECKING:
    from solitaire_agents.policies.searching import Evaluator, SearchingPolicy

_MOST_IN_ONE_SEARCH = 100_000  # a larger budget goes into more searches
_SHARE_BEFORE_THE_REVEAL = 0.1  # of `nodes`, with hidden cards
_FIRST_ATTEMPT = 2_000
_NOISE = 0.3
_MOST_REPEATS = 16  # plans in a row from positions seen before: the player is going in circles


class PlannedGames:
    """Each game follows a plan, and then gets the next."""

    def __init__(self, policy: "SearchingPolicy", evaluator: "Evaluator", seeds: Array) -> None:
        game = policy.game
        self.policy = policy
        self.game = game
        self.width = evaluator.width
        self.planning = planning_for(game)
        self.hidden = game.hides_cards(policy.options)
        looks_further = policy.nodes > evaluator.reach
        self.plans_whole_wins = looks_further and not self.hidden
        self.expectimax_nodes = policy.nodes if looks_further and self.hidden and self.planning.expectimax else 0
        self.patience = self.planning.patience if evaluator.reach else 0
        if self.expectimax_nodes and evaluator.reach:
            reach = max(evaluator.reach, int(_SHARE_BEFORE_THE_REVEAL * policy.nodes))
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
                self._plan_wins(states, masks)
        actions = np.empty(len(self.plans), np.int64)
        rows = np.empty(len(self.plans), np.int64)
        rows = rows[: follow_plans(self.plans, masks, moves_of(self.planning).give_up, actions, rows)]
        if self.decisions:
            self._explain_followed(self.decisions, actions)
        if len(rows):
            states = check_rows(self.game, self.policy.options, observations, masks, rows)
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

    def _plan_wins(self, states: Array, masks: Array) -> None:
        """Search for a whole win, first by the network and then with what is left of the budget by the solver."""
        nodes = self.policy.nodes
        network_nodes = nodes
        if self.policy.with_solver:  # a network's nodes are dear, so a hard deal is better left to the solver
            network_nodes = min(nodes, self.planning.open_nodes * max(nodes // SOLVING_NODES, 1))
        tree = new_tree(self.game.rules, room_for(0) + 2 * min(network_nodes, _MOST_IN_ONE_SEARCH))
        self.plans["value"] = 1.0
        for row in range(len(states)):
            state = states[row : row + 1]
            plan = self.plans[row : row + 1]
            if solve_state(self.game, state, 1).verdict == LOST:
                plan["given_up"] = True
            elif not self._find_win(tree, state, masks[row], plan, network_nodes) and network_nodes < nodes:
                verdict, line, _ = solve_state(self.game, state, nodes - network_nodes)
                plan["actions"][0, : len(line)] = line
                plan["length"] = len(line)
                plan["given_up"] = verdict == LOST
        self.reasons[self.plans["given_up"]] = GiveUp.PROVED_LOST

    def _find_win(self, tree: Tree, state: Array, mask: Array, plan: Array, budget: int) -> bool:
        """A search that goes astray early stays lost, so start again, with a blurred order and more room."""
        find_win = win_finder(self.game.rules, self.planning, self.width)
        history = histories(1, 0)[0]
        efforts = efforts_for(self.planning, self.width, through=True, longest=self.game.max_steps)
        progress = tree.progress[0]
        for attempt in itertools.count():
            size = min(_FIRST_ATTEMPT << min(attempt // 2, 16), _MOST_IN_ONE_SEARCH, budget)
            efforts["nodes"] = size
            efforts["salt"] = attempt
            efforts["noise"] = _NOISE if attempt else 0.0
            if find_win(state, tree, self.weights, efforts, history, mask, plan):
                return True
            budget -= progress.used
            if progress.exhausted or budget <= 0:
                break
        return False
