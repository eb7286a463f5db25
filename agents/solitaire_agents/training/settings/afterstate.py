"""The settings of value learning."""

from typing import Annotated, Literal

from pydantic import Field

from solitaire_agents.training.settings.shared import Recipe, Share


class AfterstateRecipe(Recipe):
    """A compiled value network that learns by TD(λ) from the games of its own planner."""

    learning_rate: Annotated[float, Field(gt=0)] = 0.005
    """The first step size. It falls linearly to zero."""
    optimizer: Literal["sgd", "adam"] = "sgd"
    """`sgd` takes a step after each position. `adam` takes one after every eight games, and wants a smaller rate."""
    consolation: Share = 0.0
    """A lost game is worth this much of the share of a win that it achieved. It falls to zero with the rate."""
    postpone: bool = True
    """Whether training games leave moves that can wait for later, as the trained player does."""
    td_lambda: Share = 0.5
    """How much of a target comes from later positions rather than the next."""
    discount: Share = 1.0
    """Below 1, a nearer win is worth more. Without that, a game whose moves can be undone wanders."""
    width: Annotated[int, Field(ge=32, le=256, multiple_of=32)] = 32
    """Units in each token's embedding."""
    nodes: Annotated[int, Field(ge=0, le=100_000)] = 0
    """The trained player's budget: up to each reveal, or for the game if no card is hidden. 0 looks one move ahead."""
    training_nodes: Annotated[int, Field(ge=0, le=100_000)] | None = None
    """The budget in training, if it is not `nodes`."""
    warm_up: Share = 0.0
    """The first share of the run, which has the budget `warm_up_nodes` and takes the `demonstrations`."""
    warm_up_nodes: Annotated[int, Field(ge=0, le=100_000)] = 0
    """The budget in the warm-up. 0 looks one move ahead."""
    demonstrations: Share = 0.0
    """The share of the warm-up's deals that are learnt from the solver's line. Only where no card is hidden."""
    max_episode_steps: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """A training game counts as lost after this many positions. By default, the game's step cap."""
    threads: Annotated[int, Field(ge=1, le=256)] = 2
    """Cores that play and learn. The weights are the same for any number."""
