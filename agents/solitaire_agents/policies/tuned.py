"""The players that evolution makes of its weights."""

from collections.abc import Mapping
from typing import Any

from solitaire_agents.games import strategy_for
from solitaire_agents.policies.searching import Evaluator, SearchingPolicy, searching_further
from solitaire_agents.search.planner import FORMULA
from solitaire_agents.search.tuning import Tuning
from solitaire_envs.core.errors import InputError, whole_number
from solitaire_envs.core.game import Game
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Array

FORMULA_CHANGES = "formula_changes"
"""The name under which the changes of a `Tuning` are stored."""


def tuning_for(game: Game) -> Tuning:
    if (tuning := strategy_for(game).tuning) is None:
        raise InputError(f"Evolution learns the formula of described games, and {game.title} has code of its own.")
    return tuning


def tuned_shapes(game: Game, recipe: Mapping[str, Any]) -> dict[str, tuple[int, ...]]:
    """The shapes of the weights that evolution stores for a game of this family."""
    return {FORMULA_CHANGES: tuning_for(game).shape(game.blank(game.options)[0])}


def tuned_policy(
    game: Game, options: Options, recipe: Mapping[str, Any], weights: Mapping[str, Array], further: bool = False
) -> SearchingPolicy:
    """It plays with the budget that it was trained for; or, to search `further`, with that of `pretrained+search`."""
    nodes = whole_number("nodes", recipe["nodes"])
    evaluator = Evaluator(tuning_for(game).weights(game.blank(options)[0], weights[FORMULA_CHANGES]), FORMULA, nodes)
    if further:
        return searching_further(game, options, evaluator)
    return SearchingPolicy(game, options, evaluator, nodes, with_solver=True)
