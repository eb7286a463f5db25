"""One module for each family of games, named after it, with a `STRATEGY`."""

import importlib
import importlib.util

from solitaire_agents.strategies.strategy import Strategy
from solitaire_envs.game import Game

_NO_KNOWLEDGE = Strategy()


def strategy_for(game: Game) -> Strategy:
    """A game from outside the package has none: it gets `random`, PPO and the generic solver."""
    package, _, family = game.rules.play.__module__.removesuffix(".rules").rpartition(".")
    module = f"{__name__}.{family}"
    if package == "solitaire_envs.games" and importlib.util.find_spec(module):
        return importlib.import_module(module).STRATEGY
    return _NO_KNOWLEDGE
