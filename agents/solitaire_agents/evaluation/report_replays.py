"""The replays of a report. Each shows the moves that were counted, which an evaluation keeps of its first games."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from solitaire_agents.playing.arena import Arena
from solitaire_agents.playing.frames import player_data
from solitaire_agents.playing.hindsight import hindsight_of
from solitaire_agents.playing.outcomes import Entry
from solitaire_agents.playing.replay import Replay, counted_game, record_games
from solitaire_envs.jit.compiling import Array

_LONGEST_LOSS = 400  # moves; a player that makes more and loses has wandered, which nobody wants to watch
_MOST_NODES = 200_000  # of the solver, for a position of a lost game


def telling_replays(
    arena: Arena, deals: Array, entries: Sequence[Entry], baseline: Entry, winnable: Array
) -> list[dict[str, Any]]:
    """Both sides of a few disagreements between the baseline and the best other policy, and a winnable deal it lost."""
    best = _strongest([entry for entry in entries if entry is not baseline] or [baseline])
    won = best.outcomes["won"]
    baseline_won = baseline.outcomes["won"]
    disputed = {*_first(2, best, won & ~baseline_won), *_first(1, baseline, baseline_won & ~won)}
    missed = _first(1, best, winnable & ~won)
    wanted = {baseline: disputed, best: {*disputed, *missed}}
    replays = [
        _with_opinions(arena, entry, counted_game(arena, entry, index, deals[index], entry.lines[index]))
        for index in sorted(wanted[best])
        for entry in dict.fromkeys([best, baseline])
        if index in wanted[entry] and _can_be_shown(entry)[index]
    ]
    shown = [player_data(replay, hindsight_of(replay, None, _MOST_NODES)) for replay in replays]
    return shown or one_replay(arena, deals, entries, arena.max_steps)


def one_replay(arena: Arena, deals: Array, entries: Sequence[Entry], most_moves: int) -> list[dict[str, Any]]:
    """The best policy's shortest win, or else its best loss. It takes neither the policy's time nor the solver's."""
    best = _strongest(entries)
    outcomes = best.outcomes
    fitting = np.flatnonzero(_can_be_shown(best) & (outcomes["moves"] <= most_moves)).tolist()
    if not fitting:
        return []
    index = min(fitting, key=lambda i: (not outcomes["won"][i], -outcomes["cards_cleared"][i], outcomes["moves"][i]))
    return [player_data(counted_game(arena, best, index, deals[index], best.lines[index]))]


def _strongest(entries: Sequence[Entry]) -> Entry:
    return max(entries, key=lambda entry: (entry.outcomes["won"].sum(), entry.outcomes["cards_cleared"].sum()))


def _first(count: int, entry: Entry, chosen: Array) -> list[int]:
    return np.flatnonzero(chosen & _can_be_shown(entry))[:count].tolist()


def _can_be_shown(entry: Entry) -> Array:
    has_moves = np.arange(len(entry.outcomes)) < len(entry.lines)
    return has_moves & (entry.outcomes["won"] | (entry.outcomes["moves"] <= _LONGEST_LOSS))


def _with_opinions(arena: Arena, entry: Entry, counted: Replay) -> Replay:
    """A policy tells its opinions only while it plays. They are shown if it makes the same moves again."""
    if entry.policy is None or not entry.policy.batched:  # that kind may be slow, or cost money
        return counted
    (again,) = record_games(arena, entry.policy, np.array([counted.deal]))
    return again if (again.actions, again.ended) == (counted.actions, counted.ended) else counted
