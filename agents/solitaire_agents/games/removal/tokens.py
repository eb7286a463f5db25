"""A position of a removal game, described for the value network.

Each rank has a group, which in a game of pairs it shares with its partner. Group 0 is the whole table.
"""

import numpy as np

from solitaire_agents.games.removal.dead_ends import elsewhere, is_dead_end, partners_elsewhere
from solitaire_agents.games.removal.moves import foresee
from solitaire_agents.games.removal.overlaps import OVERLAPS, survey_overlaps
from solitaire_agents.games.removal.prospects import (
    EVERY_RANK,
    NOWHERE,
    PARTNERS,
    chain_length,
    count_partners,
    is_turning_up,
    welcome_ranks,
)
from solitaire_agents.search.planning import Vocabulary, emit
from solitaire_envs.core.cards import ACE, KING, bit, rank_of
from solitaire_envs.games.removal.rules import cards_left
from solitaire_envs.games.removal.table import (
    FIRST_HEAP,
    MOST_CARDS,
    STOCKS,
    TALON,
    card_at,
    end_of,
    partners_of,
    start_of,
    stock_size,
    stock_start,
    top_card,
)
from solitaire_envs.games.unknown import UNKNOWN
from solitaire_envs.games.waste import turns_left
from solitaire_envs.jit.compiling import Array, Record, jitable, subroutine
from solitaire_envs.jit.counts import sum_over
from solitaire_envs.jit.machine import copy_of, count_bits, lowest_bit, scratch

_TABLE = 0
GROUPS = KING + 1


def _classes(*firsts: int) -> Array:
    """For each count of cards, its class. They start at 0 and at each of `firsts`."""
    return np.searchsorted(firsts, np.arange(MOST_CARDS + 1), side="right")


_DEPTH = _classes(1, 2, 3, 4, 6, 10, 15)
_ROUGH_DEPTH = _classes(1, 3, 10)
_PARTNER_DEPTH = _classes(1, 2, 3, 6, NOWHERE)
_BURDEN = _classes(1, 2, 3, 5, 9)
_ROUGH_BURDEN = _classes(1, 4)
_DISTANCE = _classes(2, 3, 5, NOWHERE)
_STAGES = 16
_NOT_YET, _NEXT, _NOW, _DEPENDS = range(4)  # when a free card of a rank could leave; the last, on a card that is dealt

WORDS = Vocabulary()
# A known card of the layout.
_PLACE = WORDS.table(_STAGES, 8, 6)
_WAYS_OUT = WORDS.table(4, 4, 3, 5)
_NEIGHBOURS = WORDS.table(4, 6, 6)
_URGENCY = WORDS.table(4, 3, 10)
# An unknown one.
_FACE_DOWN = WORDS.table(_STAGES, 8, 3)
# A known card of the talon.
_IN_TALON = WORDS.table(3, 4, 6, 5)
# A rank.
_WHERE = WORDS.table(5, 3, 4, 5)
_SUPPLY = WORDS.table(_STAGES, 3, 9)
_FIT = WORDS.table(3, 4, 5, 4)
_BALANCE = WORDS.table(5, 7, 7)
# The table.
_RULES = WORDS.table(len(STOCKS), 3, 2)
_STOCK = WORDS.table(3, 33)
_LEFT = WORDS.table(53)
_RACE = WORDS.table(3, 13, 15)
_LEAD = WORDS.table(33, 8)
_CHAIN = WORDS.table(_STAGES // 2, 11, 4)
_LUCK = WORDS.table(2, 4, 11)
_CHOICE = WORDS.table(_STAGES, 11)
_DEAD_END = WORDS.table(2)


@jitable
def _turns(state: Record) -> int:
    return min(turns_left(state), 2)


@jitable
def _stage(state: Record) -> int:
    """How much dealing is left: eight steps in the last pass, and four in each of the two before."""
    if _turns(state) == 0:
        return min(stock_size(state) // 3, 7)
    return 4 + 4 * _turns(state) + min(stock_size(state) // 6, 3)


@jitable
def _group_of(state: Record, rank: int) -> int:
    return rank if state.n_heaps else lowest_bit(partners_of(state, rank) | bit(rank))


@jitable
def _fit(state: Record, ranks: Record, rank: int) -> int:
    if ranks.fitting >> rank & 1:
        return _NOW
    return _NEXT if partners_of(state, rank) & ranks.leaving else _NOT_YET


@jitable
def _describe_rank(known: Record, overlaps: Record, rank: int, fit: int, tokens: Record) -> None:
    """And its cards in the layout."""
    ranks = overlaps.ranks
    group = _group_of(known, rank)
    stage = _stage(known)
    partner_ranks = partners_of(known, rank)
    to_come = partners_elsewhere(known, ranks, rank)
    unseen_partners = sum_over(ranks.unseen, partner_ranks)
    in_layout = min(ranks.in_layout[rank], 4)
    free = min(ranks.free_in_layout[rank], 2)
    unseen = min(ranks.unseen[rank], 4)
    emit(tokens, group, _WHERE[in_layout, free, min(ranks.in_waste[rank] + ranks.in_stock[rank], 3), unseen])
    emit(tokens, group, _SUPPLY[stage, free, min(to_come, 8)])
    emit(tokens, group, _FIT[free, min(sum_over(ranks.free_in_layout, partner_ranks), 3), unseen, fit])
    emit(tokens, group, _BALANCE[in_layout, min(sum_over(ranks.in_layout, partner_ranks), 6), min(to_come, 6)])
    for i in range(ranks.in_layout[rank]):
        card = overlaps.of_rank[rank, i]
        partners = scratch(PARTNERS)
        count_partners(known, overlaps, card, partners)
        depth = _ROUGH_DEPTH[overlaps.depth[card]]
        burden = overlaps.burden[card]
        in_talon = min(to_come - unseen_partners, 2)
        emit(tokens, group, _PLACE[stage, _DEPTH[overlaps.depth[card]], _BURDEN[burden]])
        emit(tokens, group, _WAYS_OUT[depth, min(partners.in_layout, 3), in_talon, min(unseen_partners, 4)])
        emit(tokens, group, _NEIGHBOURS[depth, _PARTNER_DEPTH[partners.nearest], _PARTNER_DEPTH[partners.buried]])
        emit(tokens, group, _URGENCY[depth, _ROUGH_BURDEN[burden], min(partners.in_layout + to_come, 9)])


@jitable
def _nearest_in_layout(overlaps: Record, ranks: int) -> int:
    depth = NOWHERE
    while ranks:
        rank = lowest_bit(ranks)
        ranks &= ranks - 1
        for i in range(overlaps.ranks.in_layout[rank]):
            depth = min(depth, overlaps.depth[overlaps.of_rank[rank, i]])
    return depth


@jitable
def _nearest_in_talon(known: Record, index: int, ranks: int) -> int:
    distance = NOWHERE
    for other in range(start_of(known, TALON), end_of(known, TALON)):
        if other != index and ranks >> rank_of(card_at(known, other)) & 1:
            distance = min(distance, abs(other - index))
    return distance


@jitable
def _describe_talon(known: Record, overlaps: Record, tokens: Record) -> None:
    for index in range(start_of(known, TALON), end_of(known, TALON)):
        rank = rank_of(card_at(known, index))
        if rank:
            lies = min(max(index - stock_start(known), -2), 1) + 2  # in the waste, on it, next in the stock, or later
            depth = _PARTNER_DEPTH[_nearest_in_layout(overlaps, partners_of(known, rank))]
            distance = _DISTANCE[_nearest_in_talon(known, index, partners_of(known, rank))]
            emit(tokens, _group_of(known, rank), _IN_TALON[_turns(known), lies, depth, distance])


@jitable
def _describe_luck(known: Record, ranks: Record, is_dealt: bool, turning_up: int, tokens: Record) -> None:
    """The share of the unknown cards that would let play go on."""
    unseen = sum_over(ranks.unseen, EVERY_RANK)
    lucky = sum_over(ranks.unseen, welcome_ranks(known, ranks) if is_dealt else ranks.fitting)
    emit(tokens, _TABLE, _LUCK[int(is_dealt), turning_up, 10 * lucky // max(unseen, 1)])


@jitable
def _describe_table(known: Record, overlaps: Record, tokens: Record) -> None:
    stock = stock_size(known)
    layout = overlaps.count
    emit(tokens, _TABLE, _RULES[known.stock, min(known.n_heaps, 2), int(known.layout_wins)])
    emit(tokens, _TABLE, _STOCK[_turns(known), min(stock, 32)])
    emit(tokens, _TABLE, _LEFT[min(cards_left(known), 52)])
    emit(tokens, _TABLE, _RACE[_turns(known), min(stock // 2, 12), min(layout // 2, 14)])
    emit(tokens, _TABLE, _LEAD[min(max(stock - layout, -16), 16) + 16, min(layout // 4, 7)])
    emit(tokens, _TABLE, _CHOICE[_stage(known), min(count_bits(overlaps.ranks.free), 10)])
    emit(tokens, _TABLE, _DEAD_END[int(is_dead_end(known, overlaps))])


@subroutine
def describe(state: Record, tokens: Record) -> None:
    known = copy_of(state)
    foresee(known, tokens.move)
    overlaps = scratch(OVERLAPS)
    survey_overlaps(known, overlaps)
    ranks = overlaps.ranks
    is_dealt = known.n_heaps > 0 and top_card(known, FIRST_HEAP) == UNKNOWN
    for rank in range(ACE, KING + 1):
        if ranks.in_layout[rank] + elsewhere(ranks, rank):
            _describe_rank(known, overlaps, rank, _DEPENDS if is_dealt else _fit(known, ranks, rank), tokens)
    _describe_talon(known, overlaps, tokens)
    turning_up = 0
    for card in range(overlaps.count):
        if overlaps.rank[card] == 0:
            depth = overlaps.depth[card]
            turning_up += is_turning_up(overlaps, card)
            emit(tokens, _TABLE, _FACE_DOWN[_stage(known), _DEPTH[depth], _ROUGH_BURDEN[overlaps.burden[card]]])
    turning_up = min(turning_up, 3)
    emit(tokens, _TABLE, _CHAIN[_stage(known) // 2, 10 if is_dealt else min(chain_length(known, ranks), 9), turning_up])
    _describe_luck(known, ranks, is_dealt, turning_up, tokens)
    _describe_table(known, overlaps, tokens)
