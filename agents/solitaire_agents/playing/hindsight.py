"""Where a game was lost: the solver's view of each position of a replay, found by bisection."""

import bisect
from dataclasses import dataclass
from functools import cache

import numpy as np

from solitaire_agents.playing.replay import UNFINISHED, VICTORY, Replay
from solitaire_agents.search.solution import LOST, UNKNOWN, WON, Solution
from solitaire_agents.solvers.jobs import budget_for, solve_state
from solitaire_agents.solvers.verdicts import LETTERS, shipped_verdicts
from solitaire_envs.telling.boards import Board, Move
from solitaire_envs.telling.words import intent_and_name


@dataclass(frozen=True)
class Hindsight:
    """Moves are numbered from 1. All but the verdict is empty unless the deal can be won."""

    verdict: str
    """The deal's."""
    losing_move: int | None = None
    """The first move after which the deal is proved lost."""
    winnable_until: int | None = None
    """The last move after which it is proved winnable: the one before, unless the solver ran out of nodes."""
    winning_line: tuple[int, ...] = ()
    """Actions that win from there."""

    @property
    def is_exact(self) -> bool:
        return bool(self.losing_move and self.winning_line and self.winnable_until == self.losing_move - 1)


def hindsight_of(replay: Replay, nodes: int | None, most_nodes: int) -> Hindsight | None:
    """Where a game was lost; None if it was not. Without `nodes`, the solver has its own budget up to `most_nodes`."""
    if replay.how_it_ended() in (VICTORY, UNFINISHED):
        return None
    budget = budget_for(replay.game, nodes)
    return look_back(replay, min(budget, most_nodes) if nodes is None else budget)


def look_back(replay: Replay, nodes: int) -> Hindsight:
    """Solve a few positions of a game that was not won. Those before a winnable one are winnable too."""
    game, last = replay.game, len(replay.actions)
    shipped = shipped_verdicts(game, replay.options, np.array([replay.deal]))[0]
    if shipped == LETTERS[LOST]:
        return Hindsight(LOST)
    # The very states of the game: a position leaves out Klondike's idle turn, which can decide it.
    states = [batch.states(0) for batch in replay.walk()]
    is_over = replay.end().episodes[0].over

    @cache
    def after(moves: int) -> Solution:
        return Solution(LOST, (), 0) if moves == last and is_over else solve_state(game, states[moves], nodes)

    if shipped != LETTERS[WON] and after(0).verdict != WON:
        return Hindsight(after(0).verdict)
    lost = None
    if after(last).verdict == LOST:
        lost = bisect.bisect_left(range(last), True, lo=1, key=lambda moves: after(moves).verdict == LOST)
    winnable = last if lost is None else lost - 1
    if after(winnable).verdict == UNKNOWN:
        winnable = bisect.bisect_left(range(winnable), True, lo=1, key=lambda moves: after(moves).verdict != WON) - 1
    return Hindsight(WON, lost, winnable, after(winnable).actions)


def describe_hindsight(replay: Replay, found: Hindsight) -> str:
    """What the solver found, in sentences."""
    if found.verdict == LOST:
        return "No play could have won this deal."
    if found.verdict == UNKNOWN or found.winnable_until is None:
        return "The solver could not tell whether this deal can be won."
    words = _where_it_was_lost(replay, found, found.winnable_until)
    if replay.game.hides_cards(replay.options):
        return f"{words} That is hindsight: the solver sees the hidden cards."
    return words


def _where_it_was_lost(replay: Replay, found: Hindsight, winnable_until: int) -> str:
    if winnable_until == len(replay.actions):
        return "It could still be won when it ended."
    if found.losing_move == winnable_until + 1:
        before = Board.of(replay.up_to(winnable_until).end())
        played = Move(before, replay.actions[winnable_until])
        words = f"Move {found.losing_move} lost the game: {intent_and_name(played)}."
        if found.winning_line:
            words += f" This would have kept the win: {intent_and_name(Move(before, found.winning_line[0]))}."
        return words
    if found.losing_move:
        words = f"The game was lost somewhere in moves {winnable_until + 1} to {found.losing_move}."
    elif winnable_until:
        words = f"The game could still be won after move {winnable_until}."
    else:
        words = "The game could be won at the start."
    return f"{words} The solver could tell no more within its budget, which --nodes raises."
