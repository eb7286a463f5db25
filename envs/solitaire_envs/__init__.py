"""Gymnasium environments for solitaire games. Importing this package registers them."""

from solitaire_envs.errors import InputError
from solitaire_envs.games import aces_up, golf, monte_carlo, thirteen
from solitaire_envs.registry import register
from solitaire_envs.wrappers import MaskInObservation

__all__ = ["InputError", "MaskInObservation", "register"]

for _game in (aces_up.GAME, *thirteen.GAMES, golf.GAME, monte_carlo.GAME):
    register(_game)
