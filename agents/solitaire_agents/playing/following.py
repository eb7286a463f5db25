"""Following a teacher's single moves in an env whose actions are rows, which may make several moves each.

The row that agrees best with the teacher is played. If it makes other moves too, the teacher starts anew from where
the env then stands. A row is spelled only up to a card that turns up, so no choice rests on a later one.
"""

import itertools
from collections.abc import Collection, Iterable, Iterator

import numpy as np

from solitaire_agents.playing.arena import Arena, choices
from solitaire_agents.policies.policy import RESIGN, Policy
from solitaire_agents.solvers.jobs import budget_for, solve_state, under
from solitaire_envs.core.errors import InputError
from solitaire_envs.jit.compiling import Array
from solitaire_envs.runtime.batch import Batch


class Teacher:
    """The single moves of one game. This one has played them already, and cannot be asked again."""

    def __init__(self, moves: Iterable[int]) -> None:
        self._moves = iter(moves)
        self._has_left_its_line = False

    def would_make(self, moves: list[int]) -> int:
        """How many of these are its next ones. It thinks no further than the first that is not."""
        self._moves, ahead = itertools.tee(self._moves)
        return sum(itertools.takewhile(bool, (move == next(ahead, None) for move in moves)))

    def next_move(self) -> int | None:
        self._moves, ahead = itertools.tee(self._moves)
        return next(ahead, None)

    def catch_up(self, env: Batch) -> None:
        """With the last step of a batch of one."""
        made = env.last_moves(0)
        if self._has_left_its_line or list(itertools.islice(self._moves, len(made))) != made:
            self._moves = self._moves_from(env)
        self._has_left_its_line = False

    def think_again(self, env: Batch, allowed: Collection[int]) -> None:
        """Its next move has no row, so it has to choose another."""
        self._moves = self._moves_among(env, allowed)
        self._has_left_its_line = True

    def _moves_from(self, env: Batch) -> Iterator[int]:
        raise InputError(
            f"The rows of the encoding {env.encoding_name!r} make other moves than a player did, who cannot be asked "
            "again. Choose an encoding of single moves."
        )

    def _moves_among(self, env: Batch, allowed: Collection[int]) -> Iterator[int]:
        return self._moves_from(env)


class SolvingTeacher(Teacher):
    def __init__(self, arena: Arena, moves: Iterable[int]) -> None:
        super().__init__(moves)
        self._game = under(arena.game, arena.options)

    def _moves_from(self, env: Batch) -> Iterator[int]:
        return iter(solve_state(self._game, env.states(0), budget_for(self._game, None)).actions)


class PlayingTeacher(Teacher):
    """A policy, which plays in a batch of its own, and only as far as it is asked."""

    def __init__(self, arena: Arena, policy: Policy, deal: int) -> None:
        self._arena = arena
        self._policy = policy
        self._deal = deal
        self._batch = arena.batch_for(policy, 1)
        self._batch.start(deal=deal)
        super().__init__(self._play(policy.resigning()))

    def _moves_from(self, env: Batch) -> Iterator[int]:
        self._batch.start(position=[env.position(0)])
        return self._play(self._policy.resigning())

    def _moves_among(self, env: Batch, allowed: Collection[int]) -> Iterator[int]:
        batch = self._batch
        batch.start(position=[env.position(0)])
        mask = batch.show().masks[0].astype(np.bool_)
        for action in np.flatnonzero(mask).tolist():
            mask[action] = batch.moves_of(action)[0] in allowed
        return self._play(self._policy, mask) if mask.any() else iter(())

    def _play(self, policy: Policy, first_mask: Array | bool = True) -> Iterator[int]:
        batch = self._batch
        actions = choices(self._arena, policy, batch, self._deal, first_mask)
        yield from batch.last_moves(0)
        while not (batch.episodes[0].over or batch.episodes[0].truncated) and (action := next(actions)) != RESIGN:
            batch.step([action])
            yield from batch.last_moves(0)


def rows_following(teacher: Teacher, env: Batch) -> Iterator[int]:
    """The actions for a batch of one that has just begun, which the caller steps. They end where the teacher does."""
    while rows := env.menu(0):
        teacher.catch_up(env)
        row = _closest_row(teacher, rows)
        if row is None and teacher.next_move() is not None:
            teacher.think_again(env, {moves[0] for moves in rows})
            row = _closest_row(teacher, rows)
        if row is None:
            return
        yield row


def _closest_row(teacher: Teacher, rows: list[list[int]]) -> int | None:
    """A row may also make the teacher's move later on, since of rows that end alike only one is listed."""

    def closeness(row: int) -> tuple[bool, int, int]:
        agreed = teacher.would_make(rows[row])
        return agreed == len(rows[row]), agreed, -len(rows[row])

    wanted = teacher.next_move()
    return max((row for row, moves in enumerate(rows) if wanted in moves), key=closeness, default=None)
