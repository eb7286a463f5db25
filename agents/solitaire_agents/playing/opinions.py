"""What a policy thought of each of its moves, noted while it plays. Asking it afterwards could get another answer."""

import copy
import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from solitaire_agents.playing.arena import Arena
from solitaire_agents.policies.decisions import Decisions
from solitaire_agents.policies.policy import Act, Policy
from solitaire_envs.core.game import MENU
from solitaire_envs.jit.compiling import Array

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
    row: int | None = None
    """The row of a menu that starts with this move. The choices are then the menu's rows."""


class _Turn(NamedTuple):
    """One question to the policy, in one game."""

    mask: Array
    answer: int
    scores: Array
    planned: bool
    given_up: bool


class Recorder:
    """Listens to a policy in the games of some deals. Let the arena play its `policy`, then ask for `opinions`."""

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
        """One for each of the game's single moves; or none, if the policy tells nothing."""
        turns = self._turns[self._arena.seeds_for(np.array([deal])).item()]
        legal = [turn for turn in turns if 0 <= turn.answer < len(turn.mask) and turn.mask[turn.answer]]
        if self._player.encoding == MENU and turns:
            return list(itertools.islice(self._spelled_out(deal, legal), moves))
        return [_opinion(turn, lambda action: (action,)) for turn in legal[:moves]]

    def _spelled_out(self, deal: int, turns: list[_Turn]) -> Iterator[Opinion]:
        """A row's first move has the opinion of the whole menu. Its others follow, as does the opening pass."""
        batch = self._arena.batch_for(self._player, 1)
        batch.start(deal=deal)
        yield from map(_following, batch.last_moves(0))
        for turn in turns:
            rows = list(map(tuple, batch.menu(0)))
            yield _opinion(turn, rows.__getitem__)._replace(row=turn.answer)
            batch.step([turn.answer])
            yield from map(_following, batch.last_moves(0)[1:])

    def _start(self, seeds: Array) -> Act:
        act = self._player.start(seeds)
        decisions = act.explain() if hasattr(act, "explain") else None
        in_play = seeds.copy()

        def listen(observations: Array, masks: Array) -> Any:
            answers = act(observations, masks)
            rows = np.flatnonzero(np.isin(in_play, np.array(list(self._turns), seeds.dtype)))
            for row, scores, planned, given_up in self._reasons(decisions, rows, observations, masks):
                turn = _Turn(masks[row].copy(), int(answers[row]), scores.copy(), bool(planned), bool(given_up))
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

    def _reasons(self, decisions: Decisions | None, rows: Array, observations: Array, masks: Array) -> Iterator[Any]:
        """Each row with its scores, and whether its move is planned or given up."""
        if not len(rows):
            return iter(())
        if decisions is not None:
            if np.isfinite(decisions.values[rows]).any():
                self.measure = self._meaning_of_values()
            return zip(rows, *(column[rows] for column in decisions), strict=True)
        view = observations[rows], masks[rows]
        if (scores := self._player.values(*view)) is not None:
            self.measure = self._meaning_of_values()
        elif (scores := self._player.preferences(*view)) is not None:
            self.measure = PROBABILITY
        elif self._player.encoding == MENU:  # its rows are worth telling all the same
            scores = np.full(view[1].shape, np.nan)
        else:
            return iter(())
        return ((row, row_scores, False, False) for row, row_scores in zip(rows, scores, strict=True))

    def _meaning_of_values(self) -> str:
        """A value is a chance of winning only without a discount, and only in the game that it was learned in."""
        training = self._player.training
        game = self._arena.game
        played = game.name, game.resolve(self._arena.options)
        at_home = training is None or (training.game, training.options) == played
        return CHANCE if at_home and getattr(self._player, "discount", 1) == 1 else VALUE


def _opinion(turn: _Turn, moves_of: Callable[[int], tuple[int, ...]]) -> Opinion:
    """Of equal scores, the one that was played comes first."""
    weighed = np.flatnonzero(turn.mask & np.isfinite(turn.scores)).tolist()
    weighed.sort(key=lambda action: (-turn.scores[action], action != turn.answer))
    if len(turn.mask) > _FEW_ACTIONS:
        weighed = _best(weighed, turn.answer)
    choices = [Choice(moves_of(action), float(turn.scores[action]), action == turn.answer) for action in weighed]
    if turn.answer not in weighed:
        choices.insert(0, Choice(moves_of(turn.answer), None, True))
    return Opinion(choices, turn.planned, turn.given_up)


def _best(ranked: list[int], played: int) -> list[int]:
    """The first few, of which the last gives way to the one that was played."""
    if played in ranked[_BEST_CHOICES:]:
        return [*ranked[: _BEST_CHOICES - 1], played]
    return ranked[:_BEST_CHOICES]


def _following(action: int) -> Opinion:
    return Opinion([Choice((action,), None, True)], planned=True)
