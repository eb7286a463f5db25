"""The games' entries in Gymnasium's registry."""

from dataclasses import fields
from functools import cached_property
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from solitaire_envs.core.game import Game
from solitaire_envs.core.identity import StoredGame
from solitaire_envs.games.described import Catalogued

# The env checks the order of calls itself, and the tests run the checker. Each wrapper costs time.
_UNWRAPPED: dict[str, Any] = {"order_enforce": False, "disable_env_checker": True}
_OF_ONE_GAME: dict[str, Any] = {
    "entry_point": "solitaire_envs.env:SolitaireEnv",
    "vector_entry_point": "solitaire_envs.vector:SolitaireVectorEnv",
    **_UNWRAPPED,
}


def register_env(game: Game, stored: StoredGame) -> None:
    """`stored` is what finds the game in any process."""
    gym.register(game.env_id, max_episode_steps=game.max_steps, kwargs={"game": stored}, **_OF_ONE_GAME)


def register_catalogued_env(entry: Catalogued) -> None:
    gym.registry[entry.env_id] = _CataloguedSpec.of(entry)


def register_mixed_env() -> None:
    gym.register(
        "Solitaire-v0",
        entry_point="solitaire_envs.env:MixedEnv",
        vector_entry_point="solitaire_envs.vector:MixedVectorEnv",
        **_UNWRAPPED,
    )


class _CataloguedSpec(EnvSpec):
    """As `register_env` would make it, but the two fields that need the description wait until they are read."""

    _entry: Catalogued

    @classmethod
    def of(cls, entry: Catalogued) -> EnvSpec:
        spec = cls(entry.env_id, **_OF_ONE_GAME)
        del spec.kwargs, spec.max_episode_steps
        spec._entry = entry
        return spec

    @cached_property
    def kwargs(self) -> dict[str, Any]:  # type: ignore[override]
        return {"game": self._entry.game.description}

    @cached_property
    def max_episode_steps(self) -> int:  # type: ignore[override]
        return self._entry.game.max_steps

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is a plain spec."""
        return EnvSpec, (self.id,), {field.name: getattr(self, field.name) for field in fields(self)}
