"""The settings of evolution."""

from typing import Annotated, Literal

from pydantic import Field

from solitaire_agents.training.settings.shared import Recipe, Share
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import Game


class EvolutionRecipe(Recipe):
    """The weights of the planner's formula, learned from wins by an evolution strategy. For described games."""

    family: Literal["building", "removal"] | None = None
    """Train on only those of the games that are descriptions of this family."""
    learning_rate: Annotated[float, Field(gt=0)] = 0.04
    """The first step size. It falls linearly to zero."""
    spread: Annotated[float, Field(gt=0)] = 1.0
    """How far the weights that are tried lie from the present ones, in each term's own unit."""
    replays: Annotated[int, Field(ge=0, le=100)] = 0
    """A deal that only one side won is played so many more times, since most others end alike whatever the weights."""
    consolation: Share = 0.4
    """A lost game is worth this much of the share of a win that it achieved."""
    nodes: Annotated[int, Field(ge=1, le=100_000)] = 300
    """The trained player's budget for one plan."""
    training_nodes: Annotated[int, Field(ge=1, le=100_000)] | None = None
    """The budget in training, if it is not `nodes`."""
    solver_nodes: Annotated[int, Field(ge=0, le=1_000_000)] = 0
    """With these, the solver ends a training game once its hidden cards are known, as it does for the player."""
    threads: Annotated[int, Field(ge=1, le=256)] = 2
    """Cores that play. The weights are the same for any number."""

    def games(self) -> list[Game]:
        games = super().games()
        if self.family is None:
            return games
        if not (games := [game for game in games if game.description and game.family == self.family]):
            raise InputError(f"None of the recipe's games is a description of the family {self.family!r}.")
        return games
