"""The settings of PPO."""

import inspect
import os
from typing import Annotated, Any, Literal

from pydantic import Field, field_serializer, model_validator

from solitaire_agents.migrations.runs import fingerprinted_cap
from solitaire_agents.training.settings.shared import Count, Recipe, Share, Size
from solitaire_envs.core.game import MENU, Game
from solitaire_envs.core.user_code import real_path
from solitaire_envs.registry import names_several, stored_form


class PpoRecipe(Recipe):
    """PPO with action masks. It is the same algorithm for every encoding and every network."""

    encoding: str = "features"
    """What the network sees. `menu` and `raw` have their own networks, and `planes` and `cards` a perceptron."""
    mask_repeats: bool = False
    """Forbid moves that repeat a position, in training and in the trained policy. With `menu`, true by default."""
    reward: Literal["win", "progress"] = "progress"
    """The env's reward."""
    max_episode_steps: Count | None = None
    """A training game counts as lost after this many steps. By default, and in validation, the game's step cap."""
    emphasis: dict[str, Annotated[int, Field(ge=1, le=100)]] = Field(default={})
    """With several games: how many times as often a game, a suite or a family is drawn. Later entries prevail."""
    n_envs: Size = 256
    """Games played side by side."""
    n_steps: Size = 32
    """Moves in each game between updates."""
    batch_size: Annotated[int, Field(ge=2)] = 512
    """Moves in one gradient step. It grows a little where it would leave a single move over."""
    n_epochs: Size = 2
    """Passes over each rollout."""
    learning_rate: Annotated[float, Field(gt=0)] = 1.5e-3
    """The optimiser's first step size. It falls linearly to zero."""
    optimizer: Literal["adam", "muon"] = "adam"
    """`muon` takes the network's matrices from Adam, and often needs fewer steps. It came with torch 2.9."""
    precision: Literal["float32", "bfloat16"] = "float32"
    """Of the layers in training. `bfloat16` is faster only on a device that has instructions for it."""
    gamma: Share = 0.99
    """The discount."""
    gae_lambda: Share = 0.9
    """How far advantages look past the value estimate."""
    ent_coef: Share = 0.003
    """The weight of the entropy bonus. It falls linearly to zero."""
    vf_coef: Annotated[float, Field(ge=0)] = 0.5
    """The weight of the value loss."""
    clip_range: Share = 0.2
    """How far one update may move an action's probability."""
    network: Any = None
    """Your own torch module, as `file.py:Class`. It replaces the network that `width` and `depth` describe."""
    width: Annotated[int, Field(ge=4, le=4096)] = 64
    """Units for each pile, or for each row of the menu or the raw view's moves."""
    depth: Annotated[int, Field(ge=0, le=32)] = 1
    """Hidden layers after the first."""
    device: str = "cpu"
    """Where torch trains: `cpu`, `cuda`, `cuda:1`, `mps`, or `auto` for a GPU if there is one."""
    threads: Annotated[int, Field(ge=1, le=256)] = 1
    """Torch's CPU threads. A run repeats exactly only with the same number."""

    @model_validator(mode="before")
    @classmethod
    def _with_the_menus_defaults(cls, settings: dict[str, Any]) -> dict[str, Any]:
        several = {"encoding": MENU} if names_several(settings.get("game")) else {}
        return ({"mask_repeats": True} if (several | settings).get("encoding") == MENU else {}) | several | settings

    def drawn_games(self) -> list[Game]:
        """Each game as often as its `emphasis` says."""
        times = dict.fromkeys(self.games(), 1)
        for spec, count in self.emphasis.items():
            times |= dict.fromkeys(self.games_named("emphasis", spec), count)
        return [game for game, count in times.items() for _ in range(count)]

    def view(self) -> dict[str, Any]:
        """The env's keywords, but for the rules and the deals."""
        return self.model_dump(include={"encoding", "mask_repeats", "reward", "max_episode_steps"})

    def architecture(self) -> dict[str, Any]:
        """The arguments of `build_network`."""
        shaping = {key: getattr(self, key) for key in ("encoding", "width", "depth", "network")}
        return {"game": stored_form(self.games()[0]), **shaping}

    def minibatch_size(self, moves: int) -> int:
        """For a rollout of at least two moves. Neither advantages nor batch norm can normalise a single one."""
        size = self.batch_size
        while moves % size == 1:
            size += 1
        return size

    def digest(self) -> str:
        game = self.games()[0]
        cap = self.max_episode_steps or game.step_cap(self.options)
        return Recipe.digest(self.model_copy(update={"max_episode_steps": fingerprinted_cap(cap)}))

    @field_serializer("network")
    def _address(self, network: Any) -> str | None:
        """A class from Python is stored under the name that would import it."""
        if not inspect.isclass(network):
            return network
        module = inspect.getmodule(network)
        path = getattr(module, "__file__", "")
        is_file = os.path.isfile(path) and not getattr(module, "__package__", "")  # noqa: PTH113
        return f"{real_path(path) if is_file else network.__module__}:{network.__name__}"
