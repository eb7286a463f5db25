"""How games reach other processes, which begin with the bundled games alone."""

import copyreg
import multiprocessing
from typing import Any

from solitaire_envs.core.game import Game
from solitaire_envs.registry.games import BUNDLED, GAMES, address_of, find_game, register


def prepare_for_workers() -> None:
    """Make a name mean in a worker what it means here."""
    # A game is pickled by name, so that a worker imports it instead of copying its code.
    copyreg.pickle(Game, lambda game: (find_game, (address_of(game),)))
    # This table is multiprocessing's one way to hand something to every child, whoever starts it and however.
    vars(multiprocessing.current_process())["_config"]["solitaire_envs"] = _Replacements()


class _Replacements:
    """Unpickled in a child, it registers the descriptions that have replaced bundled games in the parent.

    Any other game that the child lacks is refused there by name. These would be played under the bundled rules.
    """

    def __reduce__(self) -> tuple[Any, ...]:
        registered = [game for game in GAMES.data.values() if isinstance(game, Game)]
        replacing = [game for game in registered if BUNDLED.get(game.name, game) is not game]
        if descriptions := [game.description for game in replacing if game.description]:
            return _register_all, (descriptions,)
        return tuple, ()  # a child that has no use for this package does not import it


def _register_all(descriptions: list[dict[str, Any]]) -> None:
    for description in descriptions:
        register(description)
