"""The planner and the solver as a policy. They work on positions rebuilt from what the player has seen."""

from typing import Any, NamedTuple

import numpy as np

from solitaire_agents.games import strategy_for
from solitaire_agents.policies.planned_games import PlannedGames
from solitaire_agents.policies.policy import Act, Policy
from solitaire_agents.policies.solved_games import SolvedGames
from solitaire_agents.search.defaults import planning_for
from solitaire_agents.search.planner import FORMULA, efforts_for, new_tree, room_for
from solitaire_agents.search.planning import SOLVING_NODES
from solitaire_agents.search.plans import action_weigher
from solitaire_envs.core.errors import InputError, whole_number
from solitaire_envs.core.game import Game
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Array
from solitaire_envs.jit.seen import histories
from solitaire_envs.runtime.checks import check_view

_NO_WEIGHTS = np.zeros((0, 0), np.float32)


class Evaluator(NamedTuple):
    """What the planner values positions by: the weights of a network of some width, or else those of the formula."""

    weights: Array
    width: int
    reach: int
    """The budget with which it was trained or tuned to find the next afterstate."""


class SearchingPolicy(Policy):
    """Makes a plan, plays it, and makes the next. A plan lasts until a card turns up; if none is hidden, to the end.

    `nodes` is the budget for one plan. As far as the evaluator's `reach`, it goes into finding the best afterstate.
    A larger one looks further: past the reveal by expectimax, if the game's `Planning` has that, or with no hidden
    card for a whole win. Without an evaluator it is the solver's alone, and `with_solver` the two share it.
    """

    encoding = "cards"
    version = 3
    needs_start = True
    game: Game

    def __init__(
        self, game: Game, options: Options, evaluator: Evaluator | None, nodes: int, with_solver: bool = False
    ) -> None:
        if game.hides_cards(options) and game.rules.reveals is None:
            raise InputError(f"{game.title} hides cards, so its Rules need `reveals` before it can be planned.")
        self.game = game
        self.options = options
        self.evaluator = evaluator
        self.nodes = nodes
        self.with_solver = with_solver

    def start(self, seeds: Array) -> Act:
        return PlannedGames(self, self.evaluator, seeds) if self.evaluator else SolvedGames(self, seeds)

    def values(self, observations: Array, masks: Array) -> Array | None:
        if self.evaluator is None or self.evaluator.width == FORMULA:
            return None
        return self.weigh(observations, masks, room_for(self.evaluator.reach))

    def weigh(self, observations: Array, masks: Array, room: int) -> Array:
        """`values`, from a search with room for so many positions."""
        assert self.evaluator is not None
        weights, width, reach = self.evaluator
        planning = planning_for(self.game)
        states, masks = check_view(self.game, self.options, observations, masks)
        values = np.full(masks.shape, np.nan)
        tree = new_tree(self.game.rules, room)
        efforts = efforts_for(planning, width, nodes=reach)
        weigh_actions = action_weigher(self.game.rules, planning, width)
        weigh_actions(states, tree, weights, efforts, histories(1, 0)[0], masks, values)
        return values

    def settings(self) -> dict[str, Any]:
        is_evaluators_own = self.evaluator and self.nodes == self.evaluator.reach
        return super().settings() | ({} if is_evaluators_own else {"nodes": self.nodes})

    def adjustable(self) -> list[str]:
        return ["encoding", "mask_repeats", "nodes", "group"]

    def adjust(self, key: str, value: Any) -> None:
        if key == "nodes":
            self.nodes = whole_number(key, value)
        else:
            super().adjust(key, value)


def searching_further(game: Game, options: Options, evaluator: Evaluator) -> SearchingPolicy:
    """With the budget of `pretrained+search`."""
    planning = planning_for(game)
    nodes = planning.nodes if game.hides_cards(options) else planning.solving_nodes
    return SearchingPolicy(game, options, evaluator, max(nodes, evaluator.reach), with_solver=True)


def search_policy(game: Game, options: Options) -> SearchingPolicy:
    """`search`, which has no learned part: the planner with the game's formula, or the solver if no card is hidden."""
    if not game.hides_cards(options):
        policy = SearchingPolicy(game, options, None, SOLVING_NODES)
        policy.mask_repeats = strategy_for(game).mask_repeats  # for the heuristic, which may stand in
        return policy
    if (planning := planning_for(game)).formula is None:
        raise InputError(f"{game.title} hides cards, and has no formula to search by.")
    formula = Evaluator(_NO_WEIGHTS, FORMULA, planning.reach)
    return SearchingPolicy(game, options, formula, max(planning.formula_nodes, planning.reach), with_solver=True)
