"""The settings of every algorithm."""

import hashlib
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from solitaire_agents.search.solution import LOST
from solitaire_agents.solvers.jobs import solve_each
from solitaire_envs.core.deals import FIRST_TRAINING_DEAL
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import Game
from solitaire_envs.registry import find_game, find_games

MAY_CHANGE_ON_RESUME = ("device", "threads")

# The first release put these options into a fingerprint even at their defaults.
_ALWAYS_LISTED = {
    "aces_up": ("fill_gaps", "forced_discards", "lone_moves", "open_stock"),
    "lucky_piles": ("auto_play", "take_back", "same_suit"),
    "lucky_thirteen": ("auto_play", "take_back"),
    "luckier_thirteen": ("auto_play", "take_back"),
    "golf": ("wrap", "open_stock"),
    "monte_carlo": ("open_stock",),
}

Count = Annotated[int, Field(ge=1, le=10**12)]
Size = Annotated[int, Field(ge=1, le=2**16)]
Share = Annotated[float, Field(ge=0, le=1)]


class Recipe(BaseModel):
    """The settings of every algorithm."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)

    game: str | dict[str, Any] | list[str | dict[str, Any]]
    """A game's name, `file.toml` or `file.py:name`. For `ppo` on the menu, also a list or a suite of games."""
    algorithm: str = "ppo"
    """`ppo` or `afterstate`."""
    options: dict[str, Any] = {}
    """Rule options, as the table `[options]`."""
    steps: Count = 1_000_000
    """How long to train: positions for `afterstate`; moves for `ppo`, rounded up to a multiple of `n_envs`."""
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
        games = self.games()
        if self.validation_games is None:
            return games
        by_name = {game.name: game for game in games}
        words = [word.strip() for word in self.validation_games.split(",")]
        chosen = find_games([by_name.get(word, word) for word in words])
        if strangers := [game.name for game in chosen if game not in games]:
            raise InputError(f"validation_games names {strangers[0]}, which is not among the recipe's games.")
        return chosen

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
        defaults = find_game(self.game).options
        listed = _ALWAYS_LISTED.get(str(self.game), ())
        options = {name: value for name, value in self.options.items() if name in listed or value != defaults[name]}
        return self.model_copy(update={"options": options}).digest()

    def digest(self) -> str:
        """Of the settings as they stand, with every option that is listed."""
        defaults = {name for name, field in type(self).model_fields.items() if getattr(self, name) == field.default}
        settings = self.model_dump_json(exclude={"seed", *MAY_CHANGE_ON_RESUME, *defaults}, by_alias=True)
        return hashlib.blake2b(settings.encode(), digest_size=6).hexdigest()
