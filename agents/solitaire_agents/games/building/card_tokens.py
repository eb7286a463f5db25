"""Tokens for games such as Yukon and Forty Thieves, in which cards go up one by one. No token names a suit or a pile.

A card's hosts are the cards that it may be built on, and its wait is the number of cards that must go up before it.
"""

import numpy as np

from solitaire_agents.games.building.tokens import ON_EQUAL, ON_HOST, PILE_GROUPS, is_dealing, support_of
from solitaire_agents.search.planning import Vocabulary, emit
from solitaire_envs.core.cards import CARD_LIMIT, FIRST_CARD, KING, NO_CARD, RANKS, SUITS, bit, suit_of
from solitaire_envs.games.building.knowledge import first_unknown_in_talon
from solitaire_envs.games.building.ranks import (
    MOVE_ANY,
    accepted_by,
    accepts,
    card_before,
    card_of_height,
    height_of,
    hosts_of,
    lower_of_suit,
)
from solitaire_envs.games.building.survey import SURVEY, Count, survey_pile, survey_piles
from solitaire_envs.games.building.table import (
    TALON,
    card_at,
    count_free_cells,
    covered_in_reserve,
    end_of,
    first_face_up,
    reserve_tops,
    start_of,
    stock_size,
    top_card,
)
from solitaire_envs.jit.compiling import Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import count_bits, scratch

TABLE, AT_HAND, IN_WASTE = range(PILE_GROUPS, PILE_GROUPS + 3)  # the groups after the piles'

# Where the nearest of some cards is.
_ON_TOP, _SOON_ON_TOP, _SHALLOW, _DEEP, _UNKNOWN, _IN_TALON, _OUT_OF_REACH = range(7)
_PLACES = 7
_NO_TWIN, _TWIN_UNKNOWN, _TWIN_NEARER, _TWIN_FURTHER, _TWIN_IN_TALON = range(5)
_DEEPEST = 60  # so that the depths of two twins in the piles add up to less than
_TALON_DEPTH = 128  # of any card in the talon
_BYTE = 255  # sums of depths wrap round
_WASTE_DEPTH_CLASS = np.array([0, 1, 2, 3, 4, 4, 5, 5, 5, 5, 6, 6, 6, 6, 6, 6, 6, 6, 7])
_IN_STOCK = 8
_IN_CELL = 9
_NEAR_TOP = 4  # of the waste

_WHEREABOUTS = record_type(
    tops=np.int64,  # sets of cards
    soon=np.int64,  # those that one move would uncover
    shallow=np.int64,  # those under at most two cards
    in_piles=np.int64,
    twice_in_piles=np.int64,
    in_talon=np.int64,
    unknown=np.int64,
    playable=np.int64,  # on a pile or a foundation
    height=(np.uint8, (2, SUITS)),  # of each suit's highest foundation, and of the next
    seen=(np.uint8, CARD_LIMIT),
    depths=(np.uint8, CARD_LIMIT),  # summed over the twins that show
)

WORDS = Vocabulary()
_STAGES = 12
_CARDS_IN_A_STAGE = 6  # of the stock
_BURIAL = WORDS.table(RANKS, 8, 5)  # wait, depth, twin
_MOBILITY = WORDS.table(5, _PLACES, 2, 4, 3)  # what it lies on, host, whether it blocks its suit, breaks above, gaps
_RANKED = WORDS.table(KING + 1, 5, _PLACES)  # what it lies on, host
_WAY_OUT = WORDS.table(RANKS, _PLACES, _PLACES)  # wait, the next lower card of its suit, host
_OFFER = WORDS.table(KING + 1, _PLACES, 3)  # a top card, where the cards are that it accepts, how many are unknown
_SIZE = WORDS.table(7, 14, 7)  # face-down cards, face-up cards, breaks
_DIGGING = WORDS.table(7, 5, 3, _STAGES)  # face-down cards, cards with nowhere to go, gaps
_LOOSE = WORDS.table(RANKS, 10, 5)  # wait, depth in the waste, twin
_LOOSE_RANKED = WORDS.table(KING + 1, _PLACES, 4, 2)  # host, depth in the waste, whether it blocks its suit
_ROOM = WORDS.table(_STAGES, 4, 2, 3)  # gaps, dealing, free cells
_WASTE = WORDS.table(_STAGES, 24)
_CLEARED = WORDS.table(_STAGES, 27)
_BREAKS = WORDS.table(_STAGES, 24)
_LUCK = WORDS.table(23, 11)  # face-down cards, tenths of the unknown cards that could be played
_LUCK_IN_TIME = WORDS.table(_STAGES, 11, 2)  # dealing
_HEIGHTS = WORDS.table(KING + 1, KING + 1)
_NEXT_UP = WORDS.table(KING + 1, _PLACES)  # the highest foundation of a suit, where its next card is

# The log-odds to which a network adds its own. Stored networks rest on them.
_PRIOR = 2.0
_PRIOR_FOR_ALL_CLEARED = 4.0
_PRIOR_FOR_A_GAP = 0.1
_PRIOR_FOR_A_FREE_CELL = 0.05
# These count against a position.
_PRIOR_FOR_A_FACE_DOWN_CARD = 0.08
_PRIOR_FOR_A_BREAK = 0.04
_PRIOR_FOR_A_WASTE_CARD = 0.03


@jitable
def _see(where: Record, card: int, depth: int) -> None:
    where.seen[card] += 1
    where.depths[card] = (int(where.depths[card]) + depth) & _BYTE


@jitable
def _find_in_piles(state: Record, where: Record) -> None:
    for pile in range(state.n_piles):
        end = end_of(state, pile)
        above = NO_CARD
        may_move = True
        for index in range(end - 1, first_face_up(state, pile) - 1, -1):
            card = card_at(state, index)
            depth = end - 1 - index
            _see(where, card, min(depth, _DEEPEST))
            where.twice_in_piles |= where.in_piles & bit(card)
            where.in_piles |= bit(card)
            where.shallow |= int(depth <= 2) << card
            where.soon |= int(may_move and where.playable >> above & 1 != 0) << card
            may_move &= state.move == MOVE_ANY or depth == 0 or accepts(state, card, above)
            above = card


@jitable
def _find_the_rest(state: Record, where: Record) -> int:
    """Returns the tenths of the unknown cards that could be played."""
    for index in range(start_of(state, TALON), first_unknown_in_talon(state)):
        _see(where, card_at(state, index), _TALON_DEPTH)
        where.in_talon |= bit(card_at(state, index))
    for cell in range(state.n_cells):
        where.seen[state.cell[cell]] += 1
        where.soon |= bit(state.cell[cell])
    for stack in range(state.n_piles, state.n_stacks):
        for index in range(first_face_up(state, stack), end_of(state, stack)):
            _see(where, card_at(state, index), min(end_of(state, stack) - 1 - index, _DEEPEST))
            where.in_talon |= bit(card_at(state, index))  # which is as far out of the way
    where.soon |= reserve_tops(state)
    lucky = total = 0
    for card in range(FIRST_CARD, CARD_LIMIT):
        raised = state.raised[card]
        where.height[0, suit_of(card)] += raised > 0
        where.height[1, suit_of(card)] += raised > 1
        unknown = state.raised[suit_of(card)] - raised - int(where.seen[card])
        where.unknown |= int(unknown > 0) << card
        total += unknown
        lucky += unknown * (where.playable >> card & 1)
    return 10 * lucky // max(total, 1)


@jitable
def _nearest(where: Record, cards: int, beneath: int) -> int:
    """Where the nearest of these cards is, apart from those that lie `beneath` the card in question."""
    reachable = cards & (where.twice_in_piles | ~beneath)
    if reachable & where.tops:
        return _ON_TOP
    if reachable & where.soon:
        return _SOON_ON_TOP
    if reachable & where.shallow:
        return _SHALLOW
    if reachable & where.in_piles:
        return _DEEP
    if cards & where.unknown:
        return _UNKNOWN
    return _IN_TALON if cards & where.in_talon else _OUT_OF_REACH


@jitable
def _wait(state: Record, where: Record, card: int) -> int:
    return max(height_of(state, card) - 1 - int(where.height[min(state.raised[card], 1), suit_of(card)]), 0)


@jitable
def _twin(where: Record, card: int, depth: int) -> int:
    if where.seen[card] < 2:
        return _TWIN_UNKNOWN if where.unknown >> card & 1 else _NO_TWIN
    other = (int(where.depths[card]) - depth) & _BYTE
    if other >= _TALON_DEPTH:
        return _TWIN_IN_TALON
    return _TWIN_NEARER if other < depth else _TWIN_FURTHER


@jitable
def _describe_pile(state: Record, pile: int, stage: int, gaps: int, where: Record, tokens: Record) -> None:
    survey = scratch(SURVEY)
    survey_pile(state, pile, survey)
    group = pile % PILE_GROUPS
    lowest = first_face_up(state, pile)
    end = end_of(state, pile)
    breaks = int(survey.counts[Count.BREAKS])
    breaks_above = breaks
    under = NO_CARD
    beneath = stuck = 0
    for index in range(lowest, end):
        card = card_at(state, index)
        depth = end - 1 - index
        wait = _wait(state, where, card)
        lies_on = min(support_of(state, pile, under, card), ON_EQUAL)  # which stands for lower ones too
        breaks_above -= lies_on > ON_HOST
        host = _nearest(where, hosts_of(state, card), survey.face_up)
        blocks_its_suit = int(beneath & lower_of_suit(state, card) != 0)
        emit(tokens, group, _BURIAL[wait, min(depth, 7), _twin(where, card, min(depth, _DEEPEST))])
        emit(tokens, group, _MOBILITY[lies_on, host, blocks_its_suit, min(breaks_above, 3), gaps])
        if lies_on != ON_HOST:
            emit(tokens, group, _RANKED[height_of(state, card), lies_on, host])
            emit(tokens, group, _WAY_OUT[wait, _nearest(where, bit(card_before(state, card)), beneath), host])
            stuck += host != _ON_TOP and wait > 0
        beneath |= bit(card)
        under = card
    if under != NO_CARD:
        guests = accepted_by(state, under)
        unknown = min(count_bits(guests & where.unknown), 2)
        emit(tokens, group, _OFFER[height_of(state, under), _nearest(where, guests, beneath), unknown])
    face_down = min(state.face_down[pile], 6)
    emit(tokens, group, _SIZE[face_down, min(end - lowest, 13), min(breaks, 6)])
    emit(tokens, group, _DIGGING[face_down, min(stuck, 4), gaps, stage])


@jitable
def _describe_card_at_hand(state: Record, card: int, where: Record, tokens: Record) -> None:
    if card != NO_CARD:
        emit(tokens, AT_HAND, _LOOSE[_wait(state, where, card), _IN_CELL, _twin(where, card, 0)])
        emit(tokens, AT_HAND, _LOOSE_RANKED[height_of(state, card), _nearest(where, hosts_of(state, card), 0), 0, 1])


@jitable
def _describe_loose_cards(state: Record, dealing: bool, where: Record, tokens: Record) -> None:
    """Those of the waste, the known stock, the cells and the reserve."""
    top = start_of(state, TALON) + state.drawn - 1
    beneath = 0
    for index in range(start_of(state, TALON), first_unknown_in_talon(state)):
        card = card_at(state, index)
        depth = top - index + dealing
        depth_class = _IN_STOCK if index > top else _WASTE_DEPTH_CLASS[min(depth, len(_WASTE_DEPTH_CLASS) - 1)]
        group = AT_HAND if depth < _NEAR_TOP else IN_WASTE
        host = _nearest(where, hosts_of(state, card), 0)
        blocks_its_suit = int(beneath & lower_of_suit(state, card) != 0)
        emit(tokens, group, _LOOSE[_wait(state, where, card), depth_class, _twin(where, card, _TALON_DEPTH)])
        emit(
            tokens, group, _LOOSE_RANKED[height_of(state, card), host, min((depth_class + 1) >> 1, 3), blocks_its_suit]
        )
        beneath |= bit(card)
    for cell in range(state.n_cells):
        _describe_card_at_hand(state, int(state.cell[cell]), where, tokens)
    for stack in range(state.n_piles, state.n_stacks):
        if first_face_up(state, stack) < end_of(state, stack):
            _describe_card_at_hand(state, top_card(state, stack), where, tokens)


@subroutine
def describe_cards(state: Record, tokens: Record) -> None:
    survey = scratch(SURVEY)
    survey_piles(state, survey)
    gaps = int(survey.counts[Count.GAPS])
    breaks = int(survey.counts[Count.BREAKS])
    face_down = survey.counts[Count.FACE_DOWN] + survey.counts[Count.TURNING_UP] + covered_in_reserve(state)
    where = scratch(_WHEREABOUTS)
    where.tops = survey.tops
    where.playable = survey.accepted | state.wanted
    _find_in_piles(state, where)
    luck = _find_the_rest(state, where)
    dealing = is_dealing(state, tokens)
    stage = min((stock_size(state) + _CARDS_IN_A_STAGE - 1) // _CARDS_IN_A_STAGE, _STAGES - 1)
    for pile in range(state.n_piles):
        _describe_pile(state, pile, stage, min(gaps, 2), where, tokens)
    _describe_loose_cards(state, dealing, where, tokens)

    free_cells = count_free_cells(state)
    emit(tokens, TABLE, _ROOM[stage, min(gaps, 3), int(dealing), min(free_cells, 2)])
    emit(tokens, TABLE, _WASTE[stage, min((state.drawn + 1) >> 1, 23)])
    emit(tokens, TABLE, _CLEARED[stage, state.cleared >> 2])
    emit(tokens, TABLE, _BREAKS[stage, min(breaks >> 1, 23)])
    emit(tokens, TABLE, _LUCK[min(face_down, 22), luck])
    emit(tokens, TABLE, _LUCK_IN_TIME[stage, luck, int(dealing)])
    for suit in range(SUITS):
        height = int(where.height[0, suit])
        next_card = bit(card_of_height(state, height + 1, suit)) if height < RANKS else 0
        emit(tokens, TABLE, _HEIGHTS[height, where.height[1, suit]])
        emit(tokens, TABLE, _NEXT_UP[height, _nearest(where, next_card, 0)])

    disorder = (
        _PRIOR_FOR_A_FACE_DOWN_CARD * face_down
        + _PRIOR_FOR_A_BREAK * breaks
        + _PRIOR_FOR_A_WASTE_CARD * (state.drawn + dealing)
    )
    progress = _PRIOR + _PRIOR_FOR_ALL_CLEARED * state.cleared / state.n_cards
    tokens.prior = progress + _PRIOR_FOR_A_GAP * gaps + _PRIOR_FOR_A_FREE_CELL * free_cells - disorder
