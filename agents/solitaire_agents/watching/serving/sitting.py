"""`Sitting`: one person's game of one deal. It is on disk before any change to it is answered."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from solitaire_agents.playing.records import replay_in
from solitaire_agents.playing.replay import RESIGNED, Replay, why_not
from solitaire_agents.support.stored import fields_of, read_json, write_json
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.files import writing
from solitaire_envs.telling.boards import Board, Move


class Sitting:
    """Its file is a replay's record, with the `times` of the deal and of each move, and the `undone` moves."""

    def __init__(self, path: Path, replay: Replay, cap: int, times: list[float], undone: list[int]) -> None:
        self.path = path
        self.first = replay.start()
        self.moves = self.first.line(replay.actions)
        self.undone = undone
        """The moves that redo would make, the next one first."""
        self.times = times
        self._unplayed = replay.up_to(0)
        self._cap = cap
        self._has_resigned = replay.ended == RESIGNED

    @classmethod
    def begin(cls, path: Path, replay: Replay, cap: int) -> "Sitting":
        """A game with no moves yet."""
        sitting = cls(path, replay, cap, [_now()], [])
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        sitting._save()
        return sitting

    @classmethod
    def read(cls, path: Path, cap: int) -> "Sitting":
        record = read_json(path)
        with fields_of(path):
            replay = replay_in(record, path)
            return cls(path, replay, cap, list(record["times"]), list(map(replay.game.parse_action, record["undone"])))

    @property
    def board(self) -> Board:
        return self.moves[-1].after if self.moves else self.first

    @property
    def is_over(self) -> bool:
        return self._has_resigned or len(self.moves) >= self._cap or not self.board.legal

    def replay(self) -> Replay:
        """The game as it stands."""
        return replace(
            self._unplayed,
            actions=[move.action for move in self.moves],
            max_steps=self._cap if len(self.moves) >= self._cap else None,
            ended=RESIGNED if self._has_resigned else None,
        )

    def play(self, action: int) -> None:
        """Make a move, or say why it is illegal."""
        self.require_in_play()
        if reason := why_not(self.board.batch(), action):
            raise InputError(reason)
        with self._saving():
            self._make(action)
            self.undone = []

    def resign(self) -> None:
        self.require_in_play()
        with self._saving():
            self._has_resigned = True

    def go_to(self, count: int) -> None:
        """Undo or redo until so many moves are made, or as near as that can be. It takes back a resignation."""
        with self._saving():
            self._has_resigned = False
            self.undone = [move.action for move in self.moves[count:]] + self.undone
            del self.moves[count:], self.times[count + 1 :]
            while len(self.moves) < count and self.undone and not self.is_over and self.undone[0] in self.board.legal:
                self._make(self.undone.pop(0))

    def line_up(self, actions: Iterable[int]) -> None:
        """Let redo make these moves."""
        with self._saving():
            self.undone = list(actions)

    def require_in_play(self) -> None:
        if self.is_over:
            raise InputError("The game is over.")

    def _make(self, action: int) -> None:
        self.moves.append(Move(self.board, action))
        self.times.append(_now())

    @contextmanager
    def _saving(self) -> Iterator[None]:
        """A change that cannot be saved, as on a full disk, is not made."""
        before = list(self.moves), list(self.undone), list(self.times), self._has_resigned
        try:
            yield
            self._save()
        except BaseException:
            self.moves, self.undone, self.times, self._has_resigned = before
            raise

    def _save(self) -> None:
        undone = list(map(self.first.game.action_name, self.undone))
        write_json(self.path, self.replay().record() | {"times": self.times, "undone": undone}, None)


def _now() -> float:
    """Seconds since 1970, to the millisecond."""
    return round(time.time(), 3)
