"""The players that value learning makes of its network."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from solitaire_agents.policies.policy import Policy
from solitaire_agents.policies.scoring import Scorer, ScoringPolicy
from solitaire_agents.policies.searching import Evaluator, SearchingPolicy, searching_further
from solitaire_agents.search.defaults import planning_for, single_moves
from solitaire_agents.search.value_network import aligned, weights_shape
from solitaire_envs.core.errors import InputError, whole_number
from solitaire_envs.core.game import Game
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Array
from solitaire_envs.jit.machine import LANES
from solitaire_envs.registry import find_game

NETWORK = "value_network"
"""The name under which a value network's weights are stored."""

_TEMPERATURE = 0.01  # a move that is worth 1% less is drawn e times less often
_NOT_WEIGHED = 1e-100  # the value of a move that leads where another does


def learned_shapes(game: Game, recipe: Mapping[str, Any]) -> dict[str, tuple[int, ...]]:
    """The shapes of the weights that value learning stores for this recipe."""
    return {NETWORK: weights_shape(planning_for(game), _width(recipe))}


def learned_policy(
    game: Game, options: Options, recipe: Mapping[str, Any], weights: Mapping[str, Array], further: bool = False
) -> Policy:
    """It plays with the budget that it was trained with; or, to search `further`, with that of `pretrained+search`."""
    nodes = whole_number("nodes", recipe.get("nodes", 0), least=0)
    hides_cards = game.hides_cards(options)
    learned_in = find_game(recipe["game"]) if isinstance(recipe["game"], Mapping) else game  # which may be another
    hid_cards = learned_in.hides_cards(learned_in.resolve(recipe["options"]))
    if hides_cards and not hid_cards:
        nodes = 0  # it was the budget of a whole game
    evaluator = Evaluator(aligned(weights[NETWORK]), _width(recipe), reach=nodes if hid_cards else 0)
    has_single_moves = planning_for(game).moves is single_moves(game.rules)
    looks_one_move_ahead = has_single_moves and not (nodes or hides_cards or hid_cards)

    policy: Policy
    if further:
        policy = searching_further(game, options, evaluator)
        policy.mask_repeats = looks_one_move_ahead
    elif looks_one_move_ahead:
        policy = _one_move_policy(SearchingPolicy(game, options, evaluator, nodes))
    else:
        policy = SearchingPolicy(game, options, evaluator, nodes)
    policy.values_are_chances = recipe.get("discount", 1) == 1 and not recipe.get("consolation")
    return policy


def _width(recipe: Mapping[str, Any]) -> int:
    if (width := whole_number("width", recipe.get("width", LANES))) % LANES:
        raise InputError(f"The width of a value network is a multiple of {LANES}, not {width}.")
    return width


def _one_move_policy(planner: SearchingPolicy) -> Policy:
    """Where every card is visible and every move is valued, the best move needs no plan, and so no memory."""
    policy = ScoringPolicy(_ValuesOfMoves(planner), planner.encoding, mask_repeats=True)
    policy.version = planner.version
    policy.game = planner.game
    return policy


class _ValuesOfMoves(Scorer):
    def __init__(self, planner: SearchingPolicy) -> None:
        self._planner = planner

    def __call__(self, observations: Array, masks: Array) -> Array:
        return np.log(np.fmax(self.values(observations, masks), _NOT_WEIGHED)) / _TEMPERATURE

    def values(self, observations: Array, masks: Array) -> Array:
        return self._planner.weigh(observations, masks, room=self._planner.game.n_actions + 1)
