"""One package for each family of games: its heuristic, tokens, solver, verdicts and bundled agents.

Importing such a package registers its strategy, as a game from outside does through `solitaire_agents.authoring`.
"""

import importlib
import pkgutil
from functools import cache
from typing import Any

from solitaire_agents.search.strategy import strategy_for
from solitaire_envs.core.game import Game
from solitaire_envs.games.building import GAMES as CATALOGUE
from solitaire_envs.games.building.description import completed

__all__ = ["filed_under", "strategy_for"]


def filed_under(game: Game) -> Game | None:
    """The game whose bundled agents and verdicts hold for this one.

    For a described game it is the bundled one that differs at most in its name and its rule options, if there is one.
    """
    if game.description is None:
        return game
    return next((bundled for bundled in CATALOGUE if _fixed_rules(bundled) == _fixed_rules(game)), None)


@cache
def _fixed_rules(game: Game) -> dict[str, Any]:
    keys = completed(game.description or {})
    return {key: value for key, value in keys.items() if key != "name" and key not in game.options}


for _family in pkgutil.iter_modules(__path__):
    if _family.ispkg:
        importlib.import_module(f"{__name__}.{_family.name}")
