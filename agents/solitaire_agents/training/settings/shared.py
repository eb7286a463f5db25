"""The settings of every algorithm."""

import hashlib
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from solitaire_agents.migrations.runs import fingerprinted_options, fingerprinted_settings
from solitaire_agents.search.solution import LOST
from solitaire_agents.solvers.jobs import solve_each
from solitaire_envs.core.deals import FIRST_TRAINING_DEAL
from solitaire_envs.core.errors import InputError, brief
from solitaire_envs.core.game import Game
from solitaire_envs.core.identity import identity_of
from solitaire_envs.registry import find_game, find_games

MAY_CHANGE_ON_RESUME = ("device", "threads")

Count = Annotated[int, Field(ge=1, le=10**12)]
Size = Annotated[int, Field(ge=1, le=2**16)]
Share = Annotated[float, Field(ge=0, le=1)]


class Recipe(BaseModel):
    """The settings of every algorithm."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)

    game: str | dict[str, Any] | list[str | dict[str, Any]]
    """A game's name, `file.toml` or `file.py:name`. For `evolution`, `menu` and `raw`, also a list or a suite."""
    algorithm: str = "ppo"
    """`ppo`, `afterstate` or `evolution`."""
    options: dict[str, Any] = {}
    """Rule options, as the table `[options]`."""
    steps: Count = 1_000_000
    """How long to train: moves for `ppo`, in whole multiples of `n_envs`; positions for `afterstate`; else games."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    """Fixes the first weights, the deals and every other draw."""
    deals: str | int | list[int] | None = None
    """Train on these deals only, in order. By default, on a stream of training deals."""
    shuffle_deals: bool = False
    """Draw from `deals` at random instead."""
    screen_deals: Annotated[int, Field(ge=0, le=10**7)] = 0
    """Look through this many training deals, and train on those that the solver cannot rule out at a glance."""
    validation_deals: str = "validation:1000"
    """The deals that choose the best weights."""
    validation_games: str | None = None
    """A suite, or some names of the recipe's games, to validate on. By default, all of them."""
    checkpoints: Size = 20
    """How many times to validate and save, at even intervals."""
    init: str | None = None
    """Start from the weights of a run folder, of `pretrained` or of `generalist`. They must fit the network."""

    def games(self) -> list[Game]:
        return find_games(self.game)

    def validated_games(self) -> list[Game]:
        """They are among the games of training, so that a run's record of its games is whole."""
        if self.validation_games is None:
            return self.games()
        specs = filter(None, map(str.strip, self.validation_games.split(",")))
        chosen = [game for spec in specs for game in self.games_named("validation_games", spec, needs_all=True)]
        return find_games(chosen)

    def games_named(self, setting: str, spec: str, needs_all: bool = False) -> list[Game]:
        """Those of the recipe's games that have this name or family, or else the rules of the games that it names."""
        games = self.games()
        if namesakes := [game for game in games if spec in (game.name, game.family)]:
            return namesakes
        ours = {identity_of(game) for game in games}
        named = {identity_of(game): game.name for game in find_games(spec)}
        strangers = [name for identity, name in named.items() if identity not in ours]
        if strangers and (needs_all or len(strangers) == len(named)):
            name = strangers[0] if needs_all else spec
            raise InputError(f"{setting} names {brief(name)}, which is not among the recipe's games.")
        return [game for game in games if identity_of(game) in named]

    def env_options(self) -> dict[str, Any]:
        """The rule options, and the env's `deals` and `shuffle_deals`."""
        if not self.screen_deals:
            return {**self.options, "deals": self.deals, "shuffle_deals": self.shuffle_deals}
        if self.deals is not None:
            raise InputError("Set either deals or screen_deals, not both.")
        if isinstance(self.game, list):
            raise InputError("screen_deals needs one game, because a deal that is lost in one may be won in another.")
        numbers = FIRST_TRAINING_DEAL + np.arange(self.screen_deals)
        results = solve_each(find_game(self.game), self.options, numbers, nodes=1, workers=1, ray=None)
        hopeful = [result["deal"] for result in results if result["verdict"] != LOST]
        return {**self.options, "deals": hopeful, "shuffle_deals": True}

    def fingerprint(self) -> str:
        """The same for runs that differ only in their seed, or in where they ran.

        Defaults are left out, so that a new setting or rule option does not change the fingerprints of stored runs.
        """
        if isinstance(self.game, list):
            return self.digest()
        options = fingerprinted_options(str(self.game), self.options, find_game(self.game).options)
        return self.model_copy(update={"options": options}).digest()

    def digest(self) -> str:
        """Of the settings as they stand, with every option that is listed."""
        defaults = {name for name, field in type(self).model_fields.items() if getattr(self, name) == field.default}
        settings = self.model_dump(exclude={"seed", *MAY_CHANGE_ON_RESUME, *defaults})
        text = TypeAdapter(dict[str, Any]).dump_json(fingerprinted_settings(settings))
        return hashlib.blake2b(text, digest_size=6).hexdigest()
