"""How to play Golf: make the best run that the table offers, and deal only when stuck."""

import numpy as np

from solitaire_agents.solvers.golf import solve_golf
from solitaire_agents.strategies.strategy import Rounds, Strategy, Vocabulary, emit
from solitaire_envs.cards import ACE, KING, NO_CARD, rank_of
from solitaire_envs.compiling import Array, Record, jitable, record_type
from solitaire_envs.games import stock
from solitaire_envs.games.golf.rules import (
    DEAL,
    PILES,
    STOCK_SIZE,
    TABLEAU_SIZE,
    TALLEST,
    are_neighbours,
    cleared,
    play,
    top_card,
    waste_top,
)
from solitaire_envs.machine import copy_of, scratch


@jitable
def _relief(state: Record, pile: int) -> int:
    """How good it is to be rid of a pile's top card. Aces and Kings have only half as many neighbours."""
    rank = rank_of(top_card(state, pile))
    return int(state.height[pile]) + 13 * ((rank in (ACE, KING)) and not state.wrap)


@jitable
def _run_relief(state: Record, first: int) -> int:
    """The relief of a run that starts at pile `first`, and always goes on with the most welcome card."""
    trial, pile, total = copy_of(state), first, 0
    while pile != DEAL:
        total += _relief(trial, pile)
        play(trial, pile)
        pile, most = DEAL, 0
        for other in range(PILES):
            if are_neighbours(trial, top_card(trial, other), waste_top(trial)) and _relief(trial, other) > most:
                pile, most = other, _relief(trial, other)
    return total


@jitable
def heuristic(state: Record, mask: Array) -> int:
    """Start the run that takes most from tall piles, and most Aces and Kings."""
    best, most = DEAL, 0
    for pile in range(PILES):
        relief = _run_relief(state, pile) if mask[pile] else 0
        if relief > most:
            best, most = pile, relief
    return best


_CENSUS = record_type(on_table=(np.int8, KING + 2), on_top=(np.int8, KING + 2), in_stock=(np.int8, KING + 2))


@jitable
def _count_ranks(state: Record, census: Record) -> None:
    for pile in range(PILES):
        census.on_top[rank_of(top_card(state, pile))] += state.height[pile] > 0
        for level in range(state.height[pile]):
            census.on_table[rank_of(state.tableau[pile, level])] += 1
    for rank in range(1, KING + 1):
        census.in_stock[rank] = stock.count_rank(state.stock, rank)


@jitable
def _beside(state: Record, counts: Array, rank: int) -> int:
    """How many of the counted cards a card of this rank could be played on."""
    across = counts[KING + 1 - rank] if state.wrap and (rank == 1 or rank == KING) else 0
    return int(counts[rank - 1]) + int(counts[rank + 1]) + int(across)


@jitable
def odds(state: Record) -> float:
    """Few cards, level piles, and for every rank enough neighbours left to play it on."""
    census = scratch(_CENSUS)
    _count_ranks(state, census)
    logit = 0.45 * state.stock.left - 0.1 * (TABLEAU_SIZE - cleared(state))
    for pile in range(PILES):
        logit -= 0.04 * int(state.height[pile]) ** 2
    for rank in range(1, KING + 1):
        hosts = 1.5 * _beside(state, census.in_stock, rank) + _beside(state, census.on_table, rank)
        if census.on_table[rank]:
            logit -= 0.6 * census.on_table[rank] / max(hosts + 1 - census.on_table[rank], 0.2)
        logit += 0.1 * (census.on_top[rank] > 0)
    return logit


_STAGES = STOCK_SIZE // 2 + 1
_words = Vocabulary()
_PLACE = _words.table(_STAGES, 7, TALLEST, TALLEST)
_HOSTS = _words.table(_STAGES, TALLEST, 5, 3)
_LINK = _words.table(_STAGES, TALLEST, 4, 4)
_RANK = _words.table(3, 5, 5, 7, 5)
_TOTAL = _words.table(STOCK_SIZE + 1, TABLEAU_SIZE + 1)
_SHOWING = _words.table(_STAGES, 3, 5, 3)


@jitable
def _gap(card: int, other: int) -> int:
    return 3 if other == NO_CARD else min(abs(rank_of(card) - rank_of(other)), 2)


@jitable
def describe(state: Record, tokens: Record) -> None:
    """A group for each rank, since ranks compete for hosts; and one for the whole table."""
    census, stage = scratch(_CENSUS), state.stock.left // 2
    _count_ranks(state, census)
    emit(tokens, 0, _TOTAL[state.stock.left, TABLEAU_SIZE - cleared(state)])
    for pile in range(PILES):
        height = int(state.height[pile])
        for level in range(height):
            card, depth = state.tableau[pile, level], height - 1 - level
            above = state.tableau[pile, level + 1] if depth else NO_CARD
            below = state.tableau[pile, level - 1] if level else NO_CARD
            rank = rank_of(card)
            coming, showing = _beside(state, census.in_stock, rank), _beside(state, census.on_top, rank)
            emit(tokens, 0, _PLACE[stage, min(rank - 1, KING - rank), depth, level])
            emit(tokens, rank, _HOSTS[stage, depth, min(coming, 4), min(showing, 2)])
            emit(tokens, rank, _LINK[stage, depth, _gap(card, above), _gap(card, below)])
    for rank in range(1, KING + 1):
        coming, lying = (
            min(_beside(state, census.in_stock, rank), 4),
            min(_beside(state, census.on_table, rank), 6),
        )
        edge, showing = min(rank - 1, KING - rank, 2), min(_beside(state, census.on_top, rank), 2)
        emit(tokens, rank, _RANK[edge, census.on_table[rank], coming, lying, census.in_stock[rank]])
        emit(tokens, rank, _SHOWING[stage, min(census.on_top[rank], 2), census.in_stock[rank], showing])


STRATEGY = Strategy(
    heuristic=heuristic,
    solver=solve_golf,
    rounds=Rounds(DEAL, odds, describe, tokens=_words.size, groups=KING + 1),
)
