"""What came of a policy's games, whether they were just played or read from a file."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from solitaire_agents.policies.history import Training
from solitaire_agents.policies.policy import Policy
from solitaire_envs.jit.compiling import Array

OUTCOME = np.dtype(
    [
        ("won", np.bool_),
        ("truncated", np.bool_),  # stopped at the step cap
        ("cards_cleared", np.int16),
        ("moves", np.int32),  # the legal single moves
        ("illegal", np.int32),  # the answers that were no legal move
        ("resigned", np.bool_),
        ("no_row", np.bool_),  # the rules allowed a move, and the menu had no row for any
    ]
)
FIELDS: tuple[str, ...] = OUTCOME.names or ()
"""Results, journals and CSV files all have these."""
OPTIONAL_FIELDS = ("no_row",)
"""A file may leave these unrecorded."""
ACTION = np.int32


@dataclass(eq=False)
class Played:
    """Some games of one policy."""

    outcomes: Array
    """An OUTCOME for each game."""
    seconds: float = 0.0
    actions: Array | None = None
    """The legal single moves, game after game, if they were kept."""
    replies: list[list[str]] | None = None
    """Each game's replies, if a text player's moves were kept."""
    usage: Counter[str] = field(default_factory=Counter)
    """A language model's replies and tokens."""
    reasoning: list[list[str]] | None = None
    """For each of a language model's replies, the thinking that its server sent apart, or ""."""
    unrecorded: frozenset[str] = frozenset()
    """The fields that the games' file lacked. They hold zeros, which are no counts."""

    @classmethod
    def blank(cls, games: int) -> "Played":
        return cls(np.zeros(games, OUTCOME))

    @classmethod
    def of_columns(cls, columns: Mapping[str, Any]) -> "Played":
        """The inverse of `columns`."""
        played = cls.blank(len(columns["won"]))
        played.unrecorded = frozenset(FIELDS) - columns.keys()
        for name, column in played.columns().items():
            column[:] = columns[name]
        return played

    @classmethod
    def join(cls, parts: Sequence["Played"]) -> "Played":
        """The parts' games in order. What any part lacks, the whole lacks."""
        actions = [part.actions for part in parts if part.actions is not None]
        return cls(
            outcomes=np.concatenate([part.outcomes for part in parts], dtype=OUTCOME),
            seconds=sum(part.seconds for part in parts),
            actions=np.concatenate(actions) if len(actions) == len(parts) else None,
            replies=_joined([part.replies for part in parts]),
            usage=sum((part.usage for part in parts), Counter()),
            reasoning=_joined([part.reasoning for part in parts]),
            unrecorded=frozenset().union(*(part.unrecorded for part in parts)),
        )

    def __len__(self) -> int:
        return len(self.outcomes)

    @property
    def illegal(self) -> Array:
        return self.outcomes["illegal"]

    def columns(self) -> dict[str, Array]:
        """Each field that is recorded, with a value for each game."""
        return {name: self.outcomes[name] for name in FIELDS if name not in self.unrecorded}

    def ends_like(self, other: "Played") -> Array:
        """For each game, whether the two agree in all that both have recorded."""
        shared = self.columns().keys() & other.columns().keys()
        return np.all([self.outcomes[name] == other.outcomes[name] for name in shared], axis=0)

    def cut_to(self, rows: Array) -> "Played":
        """Only these games, without their moves. The tokens used are known only for all games together."""
        usage = self.usage if len(rows) == len(self) else Counter()
        return Played(self.outcomes[rows], usage=usage, unrecorded=self.unrecorded)

    def lines(self) -> list[Array]:
        """Each game's actions, which must have been kept."""
        assert self.actions is not None
        return np.split(self.actions, np.cumsum(self.outcomes["moves"])[:-1])


def _joined(parts: list[Any]) -> list[Any] | None:
    return None if None in parts else list(chain.from_iterable(parts))


@dataclass(frozen=True, eq=False)
class Entry:
    """One policy's part in a result."""

    name: str
    played: Played
    seconds_per_game: float | None = None
    version: int | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Empty if all that is left of the result is its CSV."""
    group: str | None = None
    training: Training | None = None
    policy: Policy | None = None
    """None in a stored result."""
    lines: Sequence[Array] = ()
    """The single moves of its first games, which a report shows. A stored result has none."""

    @classmethod
    def of(cls, policy: Policy, played: Played, lines: Sequence[Array] = ()) -> "Entry":
        return cls(
            name=policy.name,
            played=played,
            seconds_per_game=played.seconds / len(played),
            version=policy.version,
            settings=policy.settings(),
            group=policy.group,
            training=policy.training,
            policy=policy,
            lines=lines,
        )

    @property
    def outcomes(self) -> Array:
        return self.played.outcomes

    def cut_to(self, rows: Array) -> "Entry":
        """Only these games, without their moves."""
        return replace(self, played=self.played.cut_to(rows), policy=None, lines=())
