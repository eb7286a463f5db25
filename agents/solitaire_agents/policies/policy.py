"""`Policy`: the one shape that built-in, trained and users' policies all take."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from solitaire_agents.policies.history import Training
from solitaire_envs.core.errors import InputError, brief, flag, whole_number
from solitaire_envs.core.game import MENU, Game
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Array, record_type, records

Act: TypeAlias = Callable[[Array, Array], Any]
"""(observations, masks) -> actions, over a batch."""

RESIGN = -1
"""What a policy answers to give up. The game ends as lost, and is neither illegal nor at the cap."""
CHANCE = record_type(stream=np.int64)
TEXT = "text"
"""The encoding of a policy that reads `TextPlay`'s strings."""
MOST_AT_ONCE = 1024


@dataclass(frozen=True)
class Request:
    """The arguments with which a policy was loaded."""

    spec: str
    settings: Mapping[str, Any]
    game: Game | None
    options: Options | None


class Policy:
    """Call it with `(observations, masks)`, or call `start(seeds)` first if it needs chance or memory.

    One that is not `batched` takes one game's observation and mask, and one seed.
    """

    name = "policy"
    encoding = "features"
    version: int | None = None
    training: Training | None = None
    needs_start = False
    """Whether it has chance or memory, and so plays only through `start`."""
    takes_states = False
    """Whether it gets a `Simulator`'s states in place of observations. Their hidden cards are placed at random."""
    batched = True
    concurrency = 1
    """How many games a policy that is not `batched` plays at once, on threads."""
    may_resign = False
    """Whether a built-in policy may answer RESIGN. An env takes no such action, so only `resigning` sets it."""
    group: str | None = None
    """Policies of one group count as seeds of one method."""
    files: tuple[Path, ...] = ()
    """What it was loaded from."""
    cautions: tuple[str, ...] = ()
    """What may make its score mislead. Each continues a sentence that starts with its name."""
    values_are_chances = True
    """Whether `values` are chances of winning in the game that it learned: no discount, and nothing for a loss."""
    game: Game | None = None
    """Set if it knows the rules of one game, under fixed options, and plays no other."""
    _mask_repeats: bool | None = None
    _reads_text = False
    is_built_in = False
    loaded_as: "Request | None" = None
    """Set if it depends on the game or its options, so that it can be loaded again for others."""

    @property
    def mask_repeats(self) -> bool:
        """Unless it is set, it is on for the menu alone, as in the envs."""
        return self.encoding == MENU if self._mask_repeats is None else self._mask_repeats

    @mask_repeats.setter
    def mask_repeats(self, is_on: bool) -> None:
        self._mask_repeats = is_on

    @property
    def reads_text(self) -> bool:
        """Whether it gets `TextPlay`'s strings: of single moves, or with the encoding `menu` of rows."""
        return self._reads_text or self.encoding == TEXT

    def __call__(self, observations: Array, masks: Array) -> Any:
        raise InputError(f"{self.name} needs chance or memory: call start(seeds), and use what it returns.")

    def start(self, seeds: Array) -> Act:
        """Begin a batch of games, with one uint64 for each. Row `i` stays the same game.

        If the result has a method `keep_rows(rows)`, finished games leave the batch, and it is told which rows stay.
        """
        return self

    def resigning(self) -> "Policy":
        """This policy as an evaluation plays it: free to give up a game in which it has nothing left to try."""
        twin = copy.copy(self)
        twin.may_resign = True
        return twin

    def briefed(self, instructions: str) -> "Policy":
        """A text policy that has been given `TextPlay.instructions`, in case it wants them apart from the table."""
        return self

    def preferences(self, observations: Array, masks: Array) -> Array | None:
        """A probability for each action, of the shape of `masks`, if the policy has such a thing. Else None."""
        return None

    def assess(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        """For a network that `ppo` trained: `preferences`, and each position's value, of shape (games,).

        A value is the discounted reward that the network expects from there on, as it was rewarded in training.
        """
        raise InputError(f"{self.name} has no value for a position. The generalist and runs of ppo have one.")

    def values(self, observations: Array, masks: Array) -> Array | None:
        """The chance of winning after each action, if the policy estimates it. NaN for one that it did not weigh."""
        return None

    def settings(self) -> dict[str, Any]:
        """What results record, to repeat them."""
        return {"encoding": self.encoding, "mask_repeats": self.mask_repeats}

    def adjustable(self) -> list[str]:
        """The settings that a spec may end in."""
        return [*self.settings(), "group"]

    def adjust(self, key: str, value: Any) -> None:
        """Take one of the `adjustable` settings."""
        match key:
            case "encoding":
                if value != self.encoding:
                    raise InputError(f"{self.name} works only with the encoding {self.encoding!r}.")
            case "mask_repeats":
                self.mask_repeats = flag(key, value)
            case "group":
                if value is None or not str(value).strip():
                    raise InputError(f"group must be a name, not {brief(value)}.")
                self.group = str(value)
            case "concurrency":
                self.concurrency = whole_number(key, value)
                if self.concurrency > MOST_AT_ONCE:
                    raise InputError(f"concurrency must be at most {MOST_AT_ONCE:,}, not {value:,}.")

    def __repr__(self) -> str:
        return f"<Policy {self.name} {self.settings()}>"


def chances_of(seeds: Array) -> Array:
    """A random stream for each game, for `random_below`."""
    chances = records(len(seeds), CHANCE)
    chances["stream"] = np.asarray(seeds, np.uint64).view(np.int64)
    return chances
