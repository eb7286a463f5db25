"""How to play Monte Carlo: remove the pairs whose going brings other pairs together."""

import numpy as np

from solitaire_agents.strategies.strategy import Rounds, Strategy, Vocabulary, emit
from solitaire_envs.cards import DECK, KING, rank_of
from solitaire_envs.compiling import Array, Record, jitable
from solitaire_envs.games import stock
from solitaire_envs.games.monte_carlo.rules import (
    CELLS,
    DEAL,
    PAIRS,
    SIDE,
    STOCK_SIZE,
    cleared,
    close_gaps,
    is_pair,
    play,
)
from solitaire_envs.machine import copy_of, count_bits


@jitable
def _pairs_after_closing(state: Record) -> int:
    closed, pairs = copy_of(state), 0
    close_gaps(closed)
    for action in range(DEAL):
        pairs += is_pair(closed.grid[PAIRS[action, 0]], closed.grid[PAIRS[action, 1]])
    return pairs


@jitable
def heuristic(state: Record, mask: Array) -> int:
    """Make the move that leaves the most pairs, counting the one that it removes; prefer removing."""
    best, highest = DEAL, 2 * _pairs_after_closing(state) if mask[DEAL] else -1
    for action in range(DEAL):
        if mask[action]:
            trial = copy_of(state)
            play(trial, action)
            merit = 2 * _pairs_after_closing(trial) + 1
            if merit > highest:
                best, highest = action, merit
    return best


@jitable
def odds(state: Record) -> float:
    """Pairs that will touch, or lie near enough to touch soon, and room for new cards."""
    closed = copy_of(state)
    close_gaps(closed)
    pairs, arriving = _pairs_after_closing(state), min(CELLS - state.on_grid, state.stock.left)
    logit = 0.06 * cleared(state) - 5 + 1.2 * np.sqrt(pairs + 0.2 * arriving)
    for cell in range(state.on_grid):
        for later in range(cell + 1, min(cell + 9, state.on_grid)):
            logit += 0.15 * is_pair(closed.grid[cell], closed.grid[later])
    return logit if pairs or arriving else -20.0


@jitable
def distance(state: Record, taste: Array) -> float:
    return (DECK - cleared(state)) * (0.6 + 2 * taste[0]) - _pairs_after_closing(state) * 4 * taste[1]


_STAGES = 8
_words = Vocabulary()
_TOTAL = _words.table(STOCK_SIZE + 1, CELLS + 1)
_MATES = _words.table(_STAGES, CELLS, SIDE)
_MATES_AT = _words.table(CELLS, CELLS)
_RANK = _words.table(_STAGES, 5, 5, 7)
_LAST = _words.table(5, 8)
_LEVER = _words.table(_STAGES, 12, 3, 3, 2)
_TOUCHING = np.zeros((CELLS, CELLS), np.bool_)
_TOUCHING[PAIRS[:, 0], PAIRS[:, 1]] = True


@jitable
def describe(state: Record, tokens: Record) -> None:
    """The grid once its gaps have closed. A group for each rank, and one for the whole table."""
    closed, stage = copy_of(state), cleared(state) // 7
    close_gaps(closed)
    grid, size = closed.grid, int(state.on_grid)
    arriving, leaving = min(CELLS - size, state.stock.left), 0
    for action in range(DEAL):
        if is_pair(grid[PAIRS[action, 0]], grid[PAIRS[action, 1]]):
            leaving |= 1 << int(PAIRS[action, 0]) | 1 << int(PAIRS[action, 1])
    emit(tokens, 0, _TOTAL[state.stock.left, size])
    for cell in range(size):
        rank, between = rank_of(grid[cell]), 0
        earlier = min(count_bits(leaving & ((1 << cell) - 1)), 2)
        for later in range(cell + 1, size):
            if is_pair(grid[cell], grid[later]):
                touch = int(_TOUCHING[cell, later])
                emit(tokens, rank, _MATES[stage, later - cell, cell % SIDE])
                emit(tokens, rank, _LEVER[stage, min(later - cell, 11), min(between, 2), earlier, touch])
                emit(tokens, 0, _MATES_AT[cell, later])
            between += leaving >> later & 1
        if arriving and size - cell < 8:
            emit(tokens, rank, _LAST[stock.count_rank(state.stock, rank), size - cell])
    for rank in range(1, KING + 1):
        lying = 0
        for cell in range(size):
            lying += rank_of(grid[cell]) == rank
        emit(tokens, rank, _RANK[stage, lying, stock.count_rank(state.stock, rank), min(arriving // 2, 6)])


STRATEGY = Strategy(
    heuristic=heuristic,
    distance=distance,
    rounds=Rounds(DEAL, odds, describe, tokens=_words.size, groups=KING + 1),
)
