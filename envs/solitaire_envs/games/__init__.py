"""One package for each family of games: its rules, its encodings, and its `GAMES`."""

import importlib
import pkgutil

from solitaire_envs.core.game import Game
from solitaire_envs.games.described import Catalogued


def built_in_games() -> list[Game | Catalogued]:
    """The games of every package in this folder: those with code of their own, and then the described ones."""
    families = [module.name for module in pkgutil.iter_modules(__path__) if module.ispkg]
    games = [game for family in families for game in importlib.import_module(f"{__name__}.{family}").GAMES]
    return sorted(games, key=lambda game: isinstance(game, Catalogued))
