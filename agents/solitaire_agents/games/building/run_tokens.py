"""Tokens for games such as Spider, in which whole runs go up. No token names a suit or a pile.

A run is a stretch of one suit in descending order. Its base is its highest card, and its tip the lowest. A block is a
stretch of runs, each of which lies on a card that accepts it. A break is the place between two blocks.
"""

import numpy as np

from solitaire_agents.search.planning import Vocabulary, action_of, emit
from solitaire_envs.core.cards import KING, NO_CARD, RANKS, SUITS, bit, rank_of, suit_of
from solitaire_envs.games.building.moves import deal_action
from solitaire_envs.games.building.table import (
    MOST_CARDS,
    MOST_PILES,
    accepted_by,
    card_at,
    end_of,
    first_face_up,
    stock_size,
    waste_top,
)
from solitaire_envs.jit.compiling import Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import count_bits, scratch
from solitaire_envs.jit.moves import NO_MOVE

TABLE, BY_RANK, BY_SUIT = range(MOST_PILES, MOST_PILES + 3)  # the groups after the piles'
GROUPS = BY_SUIT + 1

_ON_NOTHING, _ON_FACE_DOWN, _ON_HOST, _ON_HIGHER, _ON_EQUAL, _ON_LOWER = range(6)
_NO_HOST, _COVERED_HOST, _OPEN_HOST, _HOST_IN_SUIT = range(4)
_DEPTHS = 4  # that tell tips apart
_DEALING = 4  # a situation: 0 to 3 gaps, or this
_ONE_SUIT = sum(bit(SUITS * rank) for rank in range(1, KING + 1))
_LENGTH_CLASS = np.array([0, 0, 1, 1, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3])

# A count for each rank lies in four bits of one word.
_SURVEY = record_type(
    tips_within=(np.int64, _DEPTHS),  # the set of tips under at most so many runs
    accepted=np.int64,  # the cards that a pile takes now
    accepted_soon=np.int64,  # or would take if one run moved
    showing=np.int64,
    shallow=np.int64,  # the cards under at most one run
    seen=np.int64,  # counts of face-up cards
    tops=np.int64,  # counts of top cards
    free_tips=np.int64,  # counts of cards on which none lies that they accept
    homeless=np.int64,  # counts of the bases of blocks
    homeless_on_top=np.int64,  # the set of ranks of the top blocks' bases
    gaps=np.int64,
    breaks=np.int64,
    mixed=np.int64,  # runs that lie on a host of another suit
    face_down=np.int64,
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
_OPEN_PILES = WORDS.table(_STAGES, MOST_PILES + 1)  # piles with no face-down card
_SUPPLY = WORDS.table(KING + 1, 3, 6, 4)  # rank, hosts on top, hosts missing, hosts unknown
_SUIT = WORDS.table(RANKS + 1, RANKS + 1)  # ranks showing, longest run
_SUIT_AT_HAND = WORDS.table(RANKS + 1, 2, _SITUATIONS)  # ranks near the top, whether all show
_CELLS = WORDS.table(KING + 1, 2)  # a card in a cell or on the waste, whether a pile takes it


@jitable
def _one(card: int) -> int:
    """A count of one for this card's rank."""
    return bit(4 * rank_of(card))


@jitable
def _count(counts: int, rank: int) -> int:
    return counts >> 4 * rank & 15


@jitable
def _support(state: Record, pile: int, under: int, card: int) -> int:
    if under == NO_CARD:
        return _ON_FACE_DOWN if state.face_down[pile] else _ON_NOTHING
    if accepted_by(state, under) >> card & 1:
        return _ON_HOST
    return _ON_EQUAL + int(rank_of(under) < rank_of(card)) - int(rank_of(under) > rank_of(card))


@jitable
def _survey_pile(state: Record, pile: int, survey: Record) -> None:
    lowest = first_face_up(state, pile)
    index = end_of(state, pile) - 1
    run = int(survey.first_run[pile])
    depth = blocks = 0
    is_free = True
    while index >= lowest:
        tip = card_at(state, index)
        base = tip
        survey.seen += _one(base)
        while index > lowest and card_at(state, index - 1) == base + SUITS:
            base += SUITS
            index -= 1
            survey.seen += _one(base)
        under = card_at(state, index - 1) if index > lowest else NO_CARD
        lies_on = _support(state, pile, under, base)
        survey.base[run] = base
        survey.tip[run] = tip
        survey.under[run] = under
        survey.lies_on[run] = lies_on
        cards = _ONE_SUIT << suit_of(tip) & 2 * bit(base) - bit(tip)
        survey.showing |= cards
        survey.longest[suit_of(tip)] = max(survey.longest[suit_of(tip)], rank_of(base) - rank_of(tip) + 1)
        if depth < _DEPTHS:
            survey.tips_within[depth] |= bit(tip)
        if depth <= 1:
            survey.shallow |= cards
            survey.accepted_soon |= accepted_by(state, tip)
        if depth == 0:
            survey.tops += _one(tip)
            survey.accepted |= accepted_by(state, tip)
        survey.free_tips += _one(tip) * is_free
        is_free = lies_on != _ON_HOST
        survey.homeless += _one(base) * is_free
        survey.homeless_on_top |= int(is_free and blocks == 0) << rank_of(base)
        survey.mixed += not is_free
        survey.breaks += lies_on > _ON_HOST
        blocks += is_free
        depth += 1
        run += 1
        index -= 1
    survey.first_run[pile + 1] = run
    survey.face_down += state.face_down[pile]
    survey.gaps += depth == 0 and state.face_down[pile] == 0


@jitable
def _best_host(survey: Record, base: int) -> int:
    if survey.tips_within[0] >> SUITS >> base & 1:
        return _HOST_IN_SUIT
    return int(survey.accepted >> base & 1) + int(survey.accepted_soon >> base & 1)


@jitable
def _depth_of_mate(survey: Record, base: int) -> int:
    """Of the nearest tip that would join this base in suit; _DEPTHS if none is near, and more if none shows."""
    if rank_of(base) == KING:
        return _DEPTHS + 2
    depth = _DEPTHS + 1 - (survey.showing >> SUITS >> base & 1)
    for level in range(_DEPTHS):
        depth -= survey.tips_within[level] >> SUITS >> base & 1
    return depth


@jitable
def _describe_pile(state: Record, pile: int, survey: Record, tokens: Record) -> bool:
    """Returns whether the pile could be emptied, were there room to carry its blocks."""
    first = int(survey.first_run[pile])
    situation = survey.situation
    hosts = survey.tops
    blocks = mixed = stuck = 0
    tip = NO_CARD  # of the block, if it will be a new host
    for run in range(first, survey.first_run[pile + 1]):
        base = int(survey.base[run])
        lies_on = survey.lies_on[run]
        depth = run - first
        length = rank_of(base) - rank_of(survey.tip[run]) + 1
        emit(tokens, pile, _SHAPE[rank_of(base), length, lies_on])
        emit(tokens, pile, _MOBILITY[lies_on, min(depth, 5), _best_host(survey, base), situation])
        mate = _depth_of_mate(survey, base)
        emit(tokens, pile, _JOIN[_LENGTH_CLASS[length], min(depth, 3), mate, int(lies_on == _ON_HOST), situation])
        if lies_on == _ON_HOST:
            mixed += 1
            continue
        emit(tokens, pile, _BREAK[rank_of(base), rank_of(survey.under[run])])
        if _count(hosts, rank_of(base) + 1):
            hosts -= _one(base + SUITS)
        else:
            stuck += 1
        hosts += _one(tip)
        tip = survey.under[run]
        blocks += 1
    face_down = min(state.face_down[pile], 6)
    emit(tokens, pile, _ORDER[face_down, min(blocks, 6), min(mixed, 4)])
    emit(tokens, pile, _TIMING[face_down, min(blocks, 6), survey.stage])
    emit(tokens, pile, _DIGGING[face_down, min(stuck, 3), min(mixed, 2), situation])
    if blocks:
        rank = rank_of(survey.tip[first])
        demand = int(_count(survey.homeless, rank - 1) > 0) + (survey.homeless_on_top >> rank - 1 & 1)
        emit(tokens, pile, _TOP[rank, demand, survey.stage & 1])
    elif face_down:
        emit(tokens, pile, _LUCK[face_down, _luck(state, survey), situation])
    return blocks > 0 and stuck == 0 and face_down == 0


@jitable
def _unknown(state: Record, survey: Record, rank: int) -> int:
    """How many cards of a rank do not show on the piles, and have not gone up."""
    return (state.n_cards - state.cleared) // RANKS - _count(survey.seen, rank)


@jitable
def _luck(state: Record, survey: Record) -> int:
    lucky = total = 0
    for rank in range(1, KING + 1):
        cards = _unknown(state, survey, rank)
        total += cards
        lucky += cards * (_count(survey.tops, rank + 1) > 0)
    return 10 * lucky // max(total, 1)


@jitable
def _describe_ranks(state: Record, survey: Record, tokens: Record) -> int:
    """Returns how many different ranks lie on top."""
    variety = int(_count(survey.tops, 1) > 0)
    for rank in range(1, KING):
        on_top = _count(survey.tops, rank + 1)
        missing = _count(survey.homeless, rank) - _count(survey.free_tips, rank + 1)
        unknown = (_unknown(state, survey, rank + 1) + 1) >> 1
        emit(tokens, BY_RANK, _SUPPLY[rank, min(on_top, 2), min(max(missing + 2, 0), 5), min(unknown, 3)])
        variety += on_top > 0
    return variety


@jitable
def _describe_suits(state: Record, survey: Record, tokens: Record) -> None:
    for suit in range(SUITS):
        if state.foundations[suit]:
            showing = count_bits(survey.showing >> suit & _ONE_SUIT)
            at_hand = count_bits(survey.shallow >> suit & _ONE_SUIT)
            emit(tokens, BY_SUIT, _SUIT[showing, survey.longest[suit]])
            emit(tokens, BY_SUIT, _SUIT_AT_HAND[at_hand, int(showing == RANKS), survey.situation])


@jitable
def is_dealing(state: Record, tokens: Record) -> bool:
    """Whether the position is the afterstate of a deal."""
    return tokens.move != NO_MOVE and stock_size(state) > 0 and action_of(tokens.move) == deal_action(state)


@subroutine
def describe_runs(state: Record, tokens: Record) -> None:
    survey = scratch(_SURVEY)
    for pile in range(state.n_piles):
        _survey_pile(state, pile, survey)
    for level in range(1, _DEPTHS):
        survey.tips_within[level] |= survey.tips_within[level - 1]
    dealing = is_dealing(state, tokens)
    deals_left = (stock_size(state) + state.n_piles - 1) // state.n_piles
    stage = 2 * min(deals_left, 5) + dealing
    survey.stage = stage
    survey.situation = _DEALING if dealing else min(survey.gaps, 3)

    near_gaps = open_piles = 0
    for pile in range(state.n_piles):
        near_gaps += _describe_pile(state, pile, survey, tokens)
        open_piles += state.face_down[pile] == 0
    variety = _describe_ranks(state, survey, tokens)
    _describe_suits(state, survey, tokens)
    emit(tokens, TABLE, _ROOM[stage, min(survey.gaps, 4), state.cleared // RANKS])
    emit(tokens, TABLE, _FACE_DOWN[stage, min((survey.face_down + 2) // 3, 15)])
    emit(tokens, TABLE, _BREAKS[stage, min(survey.breaks >> 1, 23)])
    emit(tokens, TABLE, _MIXED[stage, min(survey.mixed >> 1, 15)])
    emit(tokens, TABLE, _VARIETY[variety, survey.situation])
    emit(tokens, TABLE, _NEAR_GAPS[stage, min(survey.gaps, 3), min(near_gaps, 3)])
    emit(tokens, TABLE, _OPEN_PILES[stage, open_piles])
    for cell in range(state.n_cells + (state.drawn > 0)):
        card = state.cell[cell] if cell < state.n_cells else waste_top(state)
        emit(tokens, TABLE, _CELLS[rank_of(card), survey.accepted >> card & 1])

    disorder = 0.06 * survey.breaks + 0.03 * survey.mixed + 0.05 * survey.face_down + 0.045 * stock_size(state)
    tokens.prior = 4.0 + 0.03 * state.cleared + 0.15 * survey.gaps - disorder - 0.2 * dealing
