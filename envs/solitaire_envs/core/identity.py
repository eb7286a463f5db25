"""Which game is this? Its rules, with its options resolved. Its name is only a label."""

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NewType, TypeAlias

import gymnasium as gym
import numpy as np

from solitaire_envs.core.game import Game
from solitaire_envs.core.options import Options

Identity = NewType("Identity", str)
"""Equal for two games just when they are played by the same rules."""

StoredGame: TypeAlias = str | Mapping[str, Any]
"""A game as files hold it: a described one as its description, and one with code of its own by its name."""

MARK = "solitaire"
"""Under this name an observation space states what its env plays."""


def identity_of(game: Game, options: Options | None = None, *, seeing_all: bool = False) -> Identity:
    """Of a game under some options; by default, its own. A game with code of its own equals its description.

    With `seeing_all`, as a solver does, it makes no difference whether the hidden cards are shown.
    """
    resolved = game.resolve(options or {})
    if seeing_all and game.open_option in resolved:
        resolved[game.open_option] = True
    return _identity(game, tuple(resolved.items()))


@lru_cache(maxsize=2**15)
def _identity(game: Game, settings: tuple[tuple[str, Any], ...]) -> Identity:
    options = dict(settings)
    description = game.described(options).description if game.described else None
    rules = description or {"code": game.name, "options": options}
    return Identity(json.dumps({key: value for key, value in rules.items() if key != "name"}, sort_keys=True))


def translated(options: Options, source: Game, target: Game) -> dict[str, Any]:
    """One game's options as those of another with the same rules, which may have fewer or name one otherwise."""
    renamed = {target.open_option if name == source.open_option else name: value for name, value in options.items()}
    return target.resolve({name: value for name, value in renamed.items() if name in target.options})


def stored_rules(game: Game, options: Options) -> dict[str, Any]:
    """A game under its options as plain data, from which any later release can tell its identity."""
    return {"game": game.description or game.name, "options": game.resolve(options)}


def marked(space: gym.spaces.Box, played: Iterable[tuple[Game, Options]], view: Mapping[str, Any]) -> gym.spaces.Box:
    """Let an observation space state the games, their options and the view, so that a model plays as it trained.

    Stable-Baselines3 saves the space with which a model was made, and the last observations that it learned from.
    Those may be another env's, after `set_env`. They have that env's dtype, so the dtype bears the mark too.
    """
    mark = {"rules": [stored_rules(game, options) for game, options in dict(played).items()], **view}
    setattr(space, MARK, mark)
    space.dtype = np.dtype(space.dtype, metadata={MARK: mark})
    return space


def mark_on(observations: Any) -> dict[str, Any] | None:
    """That of the env which gave these observations. They lose it when they are cast, as `VecNormalize` does."""
    metadata = observations.dtype.metadata if isinstance(observations, np.ndarray) else None
    return metadata.get(MARK) if metadata else None
