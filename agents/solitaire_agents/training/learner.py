"""What the training loop needs of an algorithm."""

from pathlib import Path
from typing import Protocol, TypeAlias

from solitaire_agents.policies.history import History
from solitaire_agents.policies.policy import Policy
from solitaire_envs.core.game import Game
from solitaire_envs.jit.compiling import Array

Tensors: TypeAlias = dict[str, Array]


class Learner(Protocol):
    def advance(self, done: int) -> tuple[int, dict[str, float]]:
        """Train on from step `done`, for a second or so or to the end of the run. Returns its steps, and metrics."""

    def policy(self, game: Game) -> Policy:
        """Plays one of the recipe's games with the current weights."""

    def weights(self) -> Tensors:
        """A copy of what the policy needs."""

    def extras(self) -> Tensors:
        """A copy of what else resuming needs."""

    def resume(self, weights: Tensors, extras: Tensors, steps: int) -> None:
        """Go on from a checkpoint, with deals that the run has not seen."""

    def export(self, weights: Tensors, history: History, folder: Path) -> None:
        """Write the algorithm's own files for these weights."""
