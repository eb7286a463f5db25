"""What a policy thought of each of its moves, noted while it plays. Asking it afterwards could get another answer."""

import copy
import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from solitaire_agents.playing.arena import Arena
from solitaire_agents.policies.decisions import Decisions, GiveUp
from solitaire_agents.policies.history import trained_on
from solitaire_agents.policies.policy import RESIGN, Act, Policy
from solitaire_envs.jit.compiling import Array
from solitaire_envs.runtime.batch import Batch

CHANCE, VALUE, PROBABILITY = "chance", "value", "probability"
"""What scores measure: a chance of winning, a value that is no such chance, or the probability of choosing a move."""

_FEW_ACTIONS = 32  # a policy with no more than these, as one that picks from the menu, has all its choices noted
_BEST_CHOICES = 5  # of any other


class Choice(NamedTuple):
    """Something that the policy could have played."""

    actions: tuple[int, ...]
    score: float | None
    played: bool


class Opinion(NamedTuple):
    """How one single move came about."""

    choices: list[Choice]
    """The best, in order. They include what was played."""
    planned: bool = False
    """Whether the move carries out a plan, and was not picked from among these choices."""
    given_up: bool = False
    answer: int | None = None
    """The policy's own action, if this move is the first that it made."""


class _Turn(NamedTuple):
    """One question to the policy, in one game."""

    mask: Array
    answer: int
    scores: Array
    planned: bool
    given_up: GiveUp


class Recorder:
    """Listens to a policy in a batch of deals. Let the arena play its `policy`, then ask for `opinions`."""

    def __init__(self, arena: Arena, policy: Policy, deals: Array) -> None:
        self._arena = arena
        self._player = policy.resigning()
        self._turns: dict[int, list[_Turn]] = {seed: [] for seed in arena.seeds_for(deals).tolist()}
        self.measure: str | None = None
        """What the policy's scores measure, once it has given any."""
        self.policy = copy.copy(self._player)
        if policy.batched:
            self.policy.start = self._start  # type: ignore[method-assign]

    def opinions(self, deal: int, moves: int) -> list[Opinion]:
        """One for each of the game's single moves; or none, if the policy is not batched."""
        turns = self._turns_in(deal)
        legal = [turn for turn in turns if 0 <= turn.answer < len(turn.mask) and turn.mask[turn.answer]]
        return list(itertools.islice(self._spelled_out(deal, legal), moves)) if turns else []

    def latest_opinion(self, deal: int, batch: Batch) -> Opinion:
        """Of the policy's last answer, for the game as it stands in a batch of one."""
        return _opinion(self._turns_in(deal)[-1], batch.moves_of)

    def reason_to_resign(self, deal: int) -> GiveUp:
        """NOT_YET if the policy did not resign, or does not say why."""
        return next((turn.given_up for turn in self._turns_in(deal) if turn.answer == RESIGN), GiveUp.NOT_YET)

    def _turns_in(self, deal: int) -> list[_Turn]:
        return self._turns[self._arena.seeds_for(np.array([deal])).item()]

    def _spelled_out(self, deal: int, turns: list[_Turn]) -> Iterator[Opinion]:
        """A step's first move has the opinion. Its others follow, as do any that the reset made."""
        batch = self._arena.batch_for(self._player, 1)
        batch.start(deal=deal)
        yield from map(_following, batch.last_moves(0))
        for turn in turns:
            yield _opinion(turn, batch.moves_of)
            batch.step([turn.answer])
            yield from map(_following, batch.last_moves(0)[1:])

    def _start(self, seeds: Array) -> Act:
        act = self._player.start(seeds)
        decisions = act.explain() if hasattr(act, "explain") else None
        in_play = seeds.copy()

        def listen(observations: Array, masks: Array) -> Any:
            answers = act(observations, masks)
            told = self._told(decisions, observations, masks)
            for row, (scores, planned, given_up) in enumerate(zip(*told, strict=True)):
                turn = _Turn(masks[row].copy(), int(answers[row]), scores.copy(), bool(planned), GiveUp(given_up))
                self._turns[in_play[row].item()].append(turn)
            return answers

        def keep_rows(rows: Array) -> None:
            nonlocal in_play
            in_play = in_play[rows]
            if hasattr(act, "keep_rows"):
                act.keep_rows(rows)

        if hasattr(act, "keep_rows") or not self._player.needs_start:
            listen.keep_rows = keep_rows  # type: ignore[attr-defined]
        return listen

    def _told(self, decisions: Decisions | None, observations: Array, masks: Array) -> Decisions:
        """What a planner decided; or else any other policy's scores, if it has some."""
        if decisions is not None:
            if np.isfinite(decisions.values).any():
                self.measure = self._meaning_of_values()
            return decisions
        blank = Decisions.blank(*masks.shape)
        if (scores := self._player.values(observations, masks)) is not None:
            self.measure = self._meaning_of_values()
        elif (scores := self._player.preferences(observations, masks)) is not None:
            self.measure = PROBABILITY
        return blank if scores is None else blank._replace(values=scores)

    def _meaning_of_values(self) -> str:
        """A value is a chance of winning only under the rules that it was learned in."""
        training = self._player.training
        is_at_home = training is None or trained_on(training, self._arena.game, self._arena.options)
        return CHANCE if is_at_home and self._player.values_are_chances else VALUE


def _opinion(turn: _Turn, moves_of: Callable[[int], list[int]]) -> Opinion:
    """Of equal scores, the one that was played comes first."""
    weighed = np.flatnonzero(turn.mask & np.isfinite(turn.scores)).tolist()
    weighed.sort(key=lambda action: (-turn.scores[action], action != turn.answer))
    if len(turn.mask) > _FEW_ACTIONS:
        weighed = _best(weighed, turn.answer)
    scores: dict[int, float | None] = {} if turn.answer in weighed else {turn.answer: None}
    scores |= {action: float(turn.scores[action]) for action in weighed}
    choices = [Choice(tuple(moves_of(action)), score, action == turn.answer) for action, score in scores.items()]
    return Opinion(choices, turn.planned, bool(turn.given_up), turn.answer)


def _best(ranked: list[int], played: int) -> list[int]:
    """The first few, of which the last gives way to the one that was played."""
    if played in ranked[_BEST_CHOICES:]:
        return [*ranked[: _BEST_CHOICES - 1], played]
    return ranked[:_BEST_CHOICES]


def _following(action: int) -> Opinion:
    return Opinion([Choice((action,), None, True)], planned=True)
