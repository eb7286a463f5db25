"""Tokens for games such as Spider, in which whole runs go up. No token names a suit or a pile.

A run is a stretch of one suit in descending order. Its base is its highest card, and its tip the lowest. A block is a
stretch of runs, each of which lies on a card that accepts it. A break is the place between two blocks. A run is
*mixed* if it lies on a host of another suit.
"""

import numpy as np

from solitaire_agents.games.building.tokens import ON_HOST, PILE_GROUPS, is_dealing, support_of
from solitaire_agents.search.planning import Vocabulary, emit
from solitaire_envs.core.cards import KING, NO_CARD, RANKS, SUITS, bit, rank_of, suit_of
from solitaire_envs.games.building.ranks import ALL_CLUBS, accepted_by, continues_suit
from solitaire_envs.games.building.survey import SURVEY, Count, survey_piles
from solitaire_envs.games.building.table import (
    MOST_CARDS,
    MOST_PILES,
    card_at,
    covered_in_reserve,
    end_of,
    first_face_up,
    stock_size,
    top_card,
    waste_top,
)
from solitaire_envs.jit.compiling import Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import count_bits, scratch

TABLE, BY_RANK, BY_SUIT = range(PILE_GROUPS, PILE_GROUPS + 3)  # the groups after the piles'
GROUPS = BY_SUIT + 1

_NO_HOST, _COVERED_HOST, _OPEN_HOST, _HOST_IN_SUIT = range(4)
_DEPTHS = 4  # that tell tips apart
_DEALING = 4  # a situation: 0 to 3 gaps, or this
_LENGTH_CLASS = np.array([0, 0, 1, 1, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3])

_COUNT_BITS = 4  # a count for each rank lies in so many bits of one word
_RUNS = record_type(
    face_up=np.int64,  # as in the survey
    accepted=np.int64,
    tips_within=(np.int64, _DEPTHS),  # the set of tips under at most so many runs
    accepted_soon=np.int64,  # the cards that a pile takes now, or would take if one run moved
    shallow=np.int64,  # the cards under at most one run
    seen=np.int64,  # counts of face-up cards
    tops=np.int64,  # counts of top cards
    free_tips=np.int64,  # counts of cards on which none lies that they accept
    homeless=np.int64,  # counts of the bases of blocks
    homeless_on_top=np.int64,  # the set of ranks of the top blocks' bases
    stage=np.int64,  # twice the deals left, and one more just before a deal
    situation=np.int64,
    longest=(np.int8, SUITS),
    first_run=(np.int8, MOST_PILES + 1),  # each pile's runs, from the top, are a stretch of the arrays below
    base=(np.int8, MOST_CARDS),
    tip=(np.int8, MOST_CARDS),
    under=(np.int8, MOST_CARDS),
    lies_on=(np.int8, MOST_CARDS),
)

WORDS = Vocabulary()
_STAGES = 12
_SITUATIONS = 5
_SHAPE = WORDS.table(KING + 1, RANKS + 1, 6)  # base, length, what it lies on
_MOBILITY = WORDS.table(6, 6, 4, _SITUATIONS)  # what it lies on, depth, best host
_JOIN = WORDS.table(4, 4, 7, 2, _SITUATIONS)  # length, depth, where the next higher card of its suit is, on a host
_BREAK = WORDS.table(KING + 1, KING + 1)  # base, and the card under it
_ORDER = WORDS.table(7, 7, 5)  # face-down cards, blocks, mixed runs
_TIMING = WORDS.table(7, 7, _STAGES)  # face-down cards, blocks
_DIGGING = WORDS.table(7, 4, 3, _SITUATIONS)  # face-down cards, blocks with nowhere to go, mixed runs
_TOP = WORDS.table(KING + 1, 3, 2)  # rank, how near a card is that needs it, dealing
_LUCK = WORDS.table(7, 11, _SITUATIONS)  # face-down cards, tenths of the unknown cards that could move on
_ROOM = WORDS.table(_STAGES, 5, 9)  # gaps, runs cleared
_FACE_DOWN = WORDS.table(_STAGES, 16)
_BREAKS = WORDS.table(_STAGES, 24)
_MIXED = WORDS.table(_STAGES, 16)
_VARIETY = WORDS.table(KING + 1, _SITUATIONS)  # different ranks on top
_NEAR_GAPS = WORDS.table(_STAGES, 4, 4)  # gaps, piles whose every block has somewhere to go
_OPEN_PILES = WORDS.table(_STAGES, PILE_GROUPS + 1)  # piles with no face-down card
_SUPPLY = WORDS.table(KING + 1, 3, 6, 4)  # rank, hosts on top, hosts missing, hosts unknown
_SUIT = WORDS.table(RANKS + 1, RANKS + 1)  # ranks showing, longest run
_SUIT_AT_HAND = WORDS.table(RANKS + 1, 2, _SITUATIONS)  # ranks near the top, whether all show
_CELLS = WORDS.table(KING + 1, 2)  # a card in a cell, the reserve or the waste; whether a pile takes it

# The log-odds to which a network adds its own. Stored networks rest on them.
_PRIOR = 4.0
_PRIOR_FOR_A_CLEARED_CARD = 0.03
_PRIOR_FOR_A_GAP = 0.15
# These count against a position.
_PRIOR_FOR_A_BREAK = 0.06
_PRIOR_FOR_A_MIXED_RUN = 0.03
_PRIOR_FOR_A_FACE_DOWN_CARD = 0.05
_PRIOR_FOR_A_STOCK_CARD = 0.045
_PRIOR_FOR_DEALING = 0.2


@jitable
def _one(card: int) -> int:
    """A count of one for this card's rank."""
    return bit(_COUNT_BITS * rank_of(card))


@jitable
def _count(counts: int, rank: int) -> int:
    return counts >> _COUNT_BITS * rank & (bit(_COUNT_BITS) - 1)


@jitable
def _cards_between(tip: int, base: int) -> int:
    """The set of a run's cards."""
    up_to_base = bit(base + 1) - 1
    below_tip = bit(tip) - 1
    return ALL_CLUBS << suit_of(tip) & up_to_base & ~below_tip


@jitable
def _holds_next_higher(cards: int, card: int) -> int:
    """1 if a set holds the next higher card of the same suit, and else 0."""
    return cards >> SUITS >> card & 1


@jitable
def _list_runs(state: Record, pile: int, runs: Record) -> None:
    lowest = first_face_up(state, pile)
    index = end_of(state, pile) - 1
    run = int(runs.first_run[pile])
    depth = blocks = 0
    is_free = True
    while index >= lowest:
        tip = card_at(state, index)
        base = tip
        runs.seen += _one(base)
        while index > lowest and continues_suit(card_at(state, index - 1), base):
            base += SUITS
            index -= 1
            runs.seen += _one(base)
        under = card_at(state, index - 1) if index > lowest else NO_CARD
        lies_on = support_of(state, pile, under, base)
        runs.base[run] = base
        runs.tip[run] = tip
        runs.under[run] = under
        runs.lies_on[run] = lies_on
        runs.longest[suit_of(tip)] = max(runs.longest[suit_of(tip)], rank_of(base) - rank_of(tip) + 1)
        if depth < _DEPTHS:
            runs.tips_within[depth] |= bit(tip)
        if depth <= 1:
            runs.shallow |= _cards_between(tip, base)
            runs.accepted_soon |= accepted_by(state, tip)
        if depth == 0:
            runs.tops += _one(tip)
        runs.free_tips += _one(tip) * is_free
        is_free = lies_on != ON_HOST
        runs.homeless += _one(base) * is_free
        runs.homeless_on_top |= int(is_free and blocks == 0) << rank_of(base)
        blocks += is_free
        depth += 1
        run += 1
        index -= 1
    runs.first_run[pile + 1] = run


@jitable
def _best_host(runs: Record, base: int) -> int:
    if _holds_next_higher(runs.tips_within[0], base):
        return _HOST_IN_SUIT
    return int(runs.accepted >> base & 1) + int(runs.accepted_soon >> base & 1)


@jitable
def _depth_of_mate(runs: Record, base: int) -> int:
    """Of the nearest tip that would join this base in suit; _DEPTHS if none is near, and more if none shows."""
    if rank_of(base) == KING:
        return _DEPTHS + 2
    depth = _DEPTHS + 1 - _holds_next_higher(runs.face_up, base)
    for level in range(_DEPTHS):
        depth -= _holds_next_higher(runs.tips_within[level], base)
    return depth


@jitable
def _describe_pile(state: Record, pile: int, runs: Record, tokens: Record) -> bool:
    """Returns whether the pile could be emptied, were there room to carry its blocks."""
    first = int(runs.first_run[pile])
    group = pile % PILE_GROUPS
    situation = runs.situation
    hosts = runs.tops
    blocks = mixed = stuck = 0
    tip = NO_CARD  # of the block, if it will be a new host
    for run in range(first, runs.first_run[pile + 1]):
        base = int(runs.base[run])
        lies_on = runs.lies_on[run]
        depth = run - first
        length = rank_of(base) - rank_of(runs.tip[run]) + 1
        emit(tokens, group, _SHAPE[rank_of(base), length, lies_on])
        emit(tokens, group, _MOBILITY[lies_on, min(depth, 5), _best_host(runs, base), situation])
        mate = _depth_of_mate(runs, base)
        emit(tokens, group, _JOIN[_LENGTH_CLASS[length], min(depth, 3), mate, int(lies_on == ON_HOST), situation])
        if lies_on == ON_HOST:
            mixed += 1
            continue
        emit(tokens, group, _BREAK[rank_of(base), rank_of(runs.under[run])])
        if _count(hosts, rank_of(base) + 1):
            hosts -= _one(base + SUITS)
        else:
            stuck += 1
        hosts += _one(tip)
        tip = runs.under[run]
        blocks += 1
    face_down = min(state.face_down[pile], 6)
    emit(tokens, group, _ORDER[face_down, min(blocks, 6), min(mixed, 4)])
    emit(tokens, group, _TIMING[face_down, min(blocks, 6), runs.stage])
    emit(tokens, group, _DIGGING[face_down, min(stuck, 3), min(mixed, 2), situation])
    if blocks:
        rank = rank_of(runs.tip[first])
        demand = int(_count(runs.homeless, rank - 1) > 0) + (runs.homeless_on_top >> rank - 1 & 1)
        emit(tokens, group, _TOP[rank, demand, runs.stage & 1])
    elif face_down:
        emit(tokens, group, _LUCK[face_down, _luck(state, runs), situation])
    return blocks > 0 and stuck == 0 and face_down == 0


@jitable
def _unknown(state: Record, runs: Record, rank: int) -> int:
    """How many cards of a rank do not show on the piles, and have not gone up."""
    return (state.n_cards - state.cleared) // RANKS - _count(runs.seen, rank)


@jitable
def _luck(state: Record, runs: Record) -> int:
    lucky = total = 0
    for rank in range(1, KING + 1):
        cards = _unknown(state, runs, rank)
        total += cards
        lucky += cards * (_count(runs.tops, rank + 1) > 0)
    return 10 * lucky // max(total, 1)


@jitable
def _describe_ranks(state: Record, runs: Record, tokens: Record) -> int:
    """Returns how many different ranks lie on top."""
    variety = int(_count(runs.tops, 1) > 0)
    for rank in range(1, KING):
        on_top = _count(runs.tops, rank + 1)
        missing = _count(runs.homeless, rank) - _count(runs.free_tips, rank + 1)
        unknown = (_unknown(state, runs, rank + 1) + 1) >> 1
        emit(tokens, BY_RANK, _SUPPLY[rank, min(on_top, 2), min(max(missing + 2, 0), 5), min(unknown, 3)])
        variety += on_top > 0
    return variety


@jitable
def _describe_suits(state: Record, runs: Record, tokens: Record) -> None:
    for suit in range(SUITS):
        if state.foundations[suit]:
            showing = count_bits(runs.face_up >> suit & ALL_CLUBS)
            at_hand = count_bits(runs.shallow >> suit & ALL_CLUBS)
            emit(tokens, BY_SUIT, _SUIT[showing, runs.longest[suit]])
            emit(tokens, BY_SUIT, _SUIT_AT_HAND[at_hand, int(showing == RANKS), runs.situation])


@subroutine
def describe_runs(state: Record, tokens: Record) -> None:
    survey = scratch(SURVEY)
    survey_piles(state, survey)
    gaps = int(survey.counts[Count.GAPS])
    breaks = int(survey.counts[Count.BREAKS])
    mixed = int(survey.counts[Count.OFF_SUIT])
    face_down = survey.counts[Count.FACE_DOWN] + survey.counts[Count.TURNING_UP] + covered_in_reserve(state)
    runs = scratch(_RUNS)
    runs.accepted = survey.accepted
    runs.face_up = survey.face_up
    for pile in range(state.n_piles):
        _list_runs(state, pile, runs)
    for level in range(1, _DEPTHS):
        runs.tips_within[level] |= runs.tips_within[level - 1]
    dealing = is_dealing(state, tokens)
    deals_left = (stock_size(state) + state.n_piles - 1) // state.n_piles
    stage = 2 * min(deals_left, 5) + dealing
    runs.stage = stage
    runs.situation = _DEALING if dealing else min(gaps, 3)

    near_gaps = open_piles = 0
    for pile in range(state.n_piles):
        near_gaps += _describe_pile(state, pile, runs, tokens)
        open_piles += state.face_down[pile] == 0
    variety = _describe_ranks(state, runs, tokens)
    _describe_suits(state, runs, tokens)
    emit(tokens, TABLE, _ROOM[stage, min(gaps, 4), state.cleared // RANKS])
    emit(tokens, TABLE, _FACE_DOWN[stage, min((face_down + 2) // 3, 15)])
    emit(tokens, TABLE, _BREAKS[stage, min(breaks >> 1, 23)])
    emit(tokens, TABLE, _MIXED[stage, min(mixed >> 1, 15)])
    emit(tokens, TABLE, _VARIETY[variety, runs.situation])
    emit(tokens, TABLE, _NEAR_GAPS[stage, min(gaps, 3), min(near_gaps, 3)])
    emit(tokens, TABLE, _OPEN_PILES[stage, min(open_piles, PILE_GROUPS)])
    for cell in range(state.n_cells + (state.drawn > 0)):
        card = state.cell[cell] if cell < state.n_cells else waste_top(state)
        emit(tokens, TABLE, _CELLS[rank_of(card), runs.accepted >> card & 1])
    for stack in range(state.n_piles, state.n_stacks):
        if first_face_up(state, stack) < end_of(state, stack):
            card = top_card(state, stack)
            emit(tokens, TABLE, _CELLS[rank_of(card), runs.accepted >> card & 1])

    disorder = (
        _PRIOR_FOR_A_BREAK * breaks
        + _PRIOR_FOR_A_MIXED_RUN * mixed
        + _PRIOR_FOR_A_FACE_DOWN_CARD * face_down
        + _PRIOR_FOR_A_STOCK_CARD * stock_size(state)
    )
    assets = _PRIOR + _PRIOR_FOR_A_CLEARED_CARD * state.cleared + _PRIOR_FOR_A_GAP * gaps
    tokens.prior = assets - disorder - _PRIOR_FOR_DEALING * dealing
