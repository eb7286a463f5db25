"""Tokens for games such as Yukon and Forty Thieves, in which cards go up one by one. No token names a suit or a pile.

A card's hosts are the cards that it may be built on, and its wait is the number of cards that must go up before it.
"""

import numpy as np

from solitaire_agents.games.building.run_tokens import is_dealing
from solitaire_agents.search.planning import Vocabulary, emit
from solitaire_envs.core.cards import CARD_LIMIT, FIRST_CARD, KING, NO_CARD, RANKS, SUITS, bit, rank_of, suit_of
from solitaire_envs.games.building.knowledge import first_unknown_in_talon
from solitaire_envs.games.building.table import (
    MOST_PILES,
    MOVE_ANY,
    TALON,
    accepted_by,
    card_at,
    end_of,
    first_face_up,
    hosts_of,
    start_of,
    stock_size,
    top_card,
)
from solitaire_envs.jit.compiling import Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import count_bits, scratch

TABLE, AT_HAND, IN_WASTE = range(MOST_PILES, MOST_PILES + 3)  # the groups after the piles'

_ON_NOTHING, _ON_FACE_DOWN, _ON_HOST, _ON_HIGHER, _ON_LOWER = range(5)
# Where the nearest of some cards is.
_ON_TOP, _SOON_ON_TOP, _SHALLOW, _DEEP, _UNKNOWN, _IN_TALON, _OUT_OF_REACH = range(7)
_PLACES = 7
_NO_TWIN, _TWIN_UNKNOWN, _TWIN_NEARER, _TWIN_FURTHER, _TWIN_IN_TALON = range(5)
_TALON_DEPTH = 128  # added to the depth of a card in the talon
_WASTE_DEPTH_CLASS = np.array([0, 1, 2, 3, 4, 4, 5, 5, 5, 5, 6, 6, 6, 6, 6, 6, 6, 6, 7])
_IN_STOCK = 8
_IN_CELL = 9
_NEAR_TOP = 4  # of the waste
_LOWER_OF_SUIT = np.array([sum(bit(lower) for lower in range(card - SUITS, 3, -SUITS)) for card in range(CARD_LIMIT)])

_SURVEY = record_type(
    tops=np.int64,  # sets of cards
    soon=np.int64,  # those that one move would uncover
    shallow=np.int64,  # those under at most two cards
    in_piles=np.int64,
    in_pile=(np.int64, MOST_PILES),
    twice_in_piles=np.int64,
    in_talon=np.int64,
    unknown=np.int64,
    playable=np.int64,  # on a pile or a foundation
    gaps=np.int64,
    face_down=np.int64,
    breaks=np.int64,
    height=(np.uint8, (2, SUITS)),  # of each suit's highest foundation, and of the next
    seen=(np.uint8, CARD_LIMIT),
    depths=(np.uint8, CARD_LIMIT),  # summed over the twins that show
)

WORDS = Vocabulary()
_STAGES = 12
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


@jitable
def _see(survey: Record, card: int, depth: int) -> None:
    survey.seen[card] += 1
    survey.depths[card] = (int(survey.depths[card]) + depth) & 255


@jitable
def _survey_piles(state: Record, survey: Record) -> None:
    survey.playable = state.wanted
    for pile in range(state.n_piles):
        if end_of(state, pile) > first_face_up(state, pile):
            survey.tops |= bit(top_card(state, pile))
            survey.playable |= accepted_by(state, top_card(state, pile))
        else:
            survey.gaps += state.face_down[pile] == 0
        survey.face_down += state.face_down[pile]
    for pile in range(state.n_piles):
        end = end_of(state, pile)
        above = NO_CARD
        may_move = True
        for index in range(end - 1, first_face_up(state, pile) - 1, -1):
            card = card_at(state, index)
            depth = end - 1 - index
            _see(survey, card, min(depth, 60))
            survey.twice_in_piles |= survey.in_piles & bit(card)
            survey.in_piles |= bit(card)
            survey.in_pile[pile] |= bit(card)
            survey.shallow |= int(depth <= 2) << card
            survey.soon |= int(may_move and survey.playable >> above & 1 != 0) << card
            may_move &= state.move == MOVE_ANY or depth == 0 or accepted_by(state, card) >> above & 1 != 0
            above = card


@jitable
def _survey_the_rest(state: Record, survey: Record) -> int:
    """Returns the tenths of the unknown cards that could be played."""
    for index in range(start_of(state, TALON), first_unknown_in_talon(state)):
        _see(survey, card_at(state, index), _TALON_DEPTH)
        survey.in_talon |= bit(card_at(state, index))
    for cell in range(state.n_cells):
        survey.seen[state.cell[cell]] += 1
        survey.soon |= bit(state.cell[cell])
    lucky = total = 0
    for card in range(FIRST_CARD, CARD_LIMIT):
        raised = state.raised[card]
        survey.height[0, suit_of(card)] += raised > 0
        survey.height[1, suit_of(card)] += raised > 1
        unknown = state.raised[suit_of(card)] - raised - int(survey.seen[card])
        survey.unknown |= int(unknown > 0) << card
        total += unknown
        lucky += unknown * (survey.playable >> card & 1)
    return 10 * lucky // max(total, 1)


@jitable
def _nearest(survey: Record, cards: int, beneath: int) -> int:
    """Where the nearest of these cards is, apart from those that lie `beneath` the card in question."""
    reachable = cards & (survey.twice_in_piles | ~beneath)
    if reachable & survey.tops:
        return _ON_TOP
    if reachable & survey.soon:
        return _SOON_ON_TOP
    if reachable & survey.shallow:
        return _SHALLOW
    if reachable & survey.in_piles:
        return _DEEP
    if cards & survey.unknown:
        return _UNKNOWN
    return _IN_TALON if cards & survey.in_talon else _OUT_OF_REACH


@jitable
def _wait(state: Record, survey: Record, card: int) -> int:
    return max(rank_of(card) - 1 - int(survey.height[min(state.raised[card], 1), suit_of(card)]), 0)


@jitable
def _twin(survey: Record, card: int, depth: int) -> int:
    if survey.seen[card] < 2:
        return _TWIN_UNKNOWN if survey.unknown >> card & 1 else _NO_TWIN
    other = (int(survey.depths[card]) - depth) & 255
    if other >= _TALON_DEPTH:
        return _TWIN_IN_TALON
    return _TWIN_NEARER if other < depth else _TWIN_FURTHER


@jitable
def _support(state: Record, pile: int, under: int, card: int) -> int:
    if under == NO_CARD:
        return _ON_FACE_DOWN if state.face_down[pile] else _ON_NOTHING
    if accepted_by(state, under) >> card & 1:
        return _ON_HOST
    return _ON_HIGHER if rank_of(under) > rank_of(card) else _ON_LOWER


@jitable
def _describe_pile(state: Record, pile: int, stage: int, survey: Record, tokens: Record) -> None:
    lowest = first_face_up(state, pile)
    end = end_of(state, pile)
    breaks = 0
    for index in range(lowest + 1, end):
        breaks += not accepted_by(state, card_at(state, index - 1)) >> card_at(state, index) & 1
    survey.breaks += breaks
    gaps = min(survey.gaps, 2)
    breaks_above = breaks
    under = NO_CARD
    beneath = stuck = 0
    for index in range(lowest, end):
        card = card_at(state, index)
        depth = end - 1 - index
        wait = _wait(state, survey, card)
        lies_on = _support(state, pile, under, card)
        breaks_above -= lies_on > _ON_HOST
        host = _nearest(survey, hosts_of(state, card), survey.in_pile[pile])
        blocks_its_suit = int(beneath & _LOWER_OF_SUIT[card] != 0)
        emit(tokens, pile, _BURIAL[wait, min(depth, 7), _twin(survey, card, min(depth, 60))])
        emit(tokens, pile, _MOBILITY[lies_on, host, blocks_its_suit, min(breaks_above, 3), gaps])
        if lies_on != _ON_HOST:
            emit(tokens, pile, _RANKED[rank_of(card), lies_on, host])
            emit(tokens, pile, _WAY_OUT[wait, _nearest(survey, bit(card) >> SUITS, beneath), host])
            stuck += host != _ON_TOP and wait > 0
        beneath |= bit(card)
        under = card
    if under != NO_CARD:
        guests = accepted_by(state, under)
        unknown = min(count_bits(guests & survey.unknown), 2)
        emit(tokens, pile, _OFFER[rank_of(under), _nearest(survey, guests, beneath), unknown])
    face_down = min(state.face_down[pile], 6)
    emit(tokens, pile, _SIZE[face_down, min(end - lowest, 13), min(breaks, 6)])
    emit(tokens, pile, _DIGGING[face_down, min(stuck, 4), gaps, stage])


@jitable
def _describe_loose_cards(state: Record, dealing: bool, survey: Record, tokens: Record) -> None:
    """Those of the waste, the known stock and the cells."""
    top = start_of(state, TALON) + state.drawn - 1
    beneath = 0
    for index in range(start_of(state, TALON), first_unknown_in_talon(state)):
        card = card_at(state, index)
        depth = top - index + dealing
        depth_class = _IN_STOCK if index > top else _WASTE_DEPTH_CLASS[min(depth, len(_WASTE_DEPTH_CLASS) - 1)]
        group = AT_HAND if depth < _NEAR_TOP else IN_WASTE
        host = _nearest(survey, hosts_of(state, card), 0)
        blocks_its_suit = int(beneath & _LOWER_OF_SUIT[card] != 0)
        emit(tokens, group, _LOOSE[_wait(state, survey, card), depth_class, _twin(survey, card, _TALON_DEPTH)])
        emit(tokens, group, _LOOSE_RANKED[rank_of(card), host, min((depth_class + 1) >> 1, 3), blocks_its_suit])
        beneath |= bit(card)
    for cell in range(state.n_cells):
        card = int(state.cell[cell])
        if card != NO_CARD:
            emit(tokens, AT_HAND, _LOOSE[_wait(state, survey, card), _IN_CELL, _twin(survey, card, 0)])
            emit(tokens, AT_HAND, _LOOSE_RANKED[rank_of(card), _nearest(survey, hosts_of(state, card), 0), 0, 1])


@subroutine
def describe_cards(state: Record, tokens: Record) -> None:
    survey = scratch(_SURVEY)
    _survey_piles(state, survey)
    luck = _survey_the_rest(state, survey)
    dealing = is_dealing(state, tokens)
    stage = min((stock_size(state) + 5) // 6, _STAGES - 1)
    for pile in range(state.n_piles):
        _describe_pile(state, pile, stage, survey, tokens)
    _describe_loose_cards(state, dealing, survey, tokens)

    free_cells = 0
    for cell in range(state.n_cells):
        free_cells += state.cell[cell] == NO_CARD
    emit(tokens, TABLE, _ROOM[stage, min(survey.gaps, 3), int(dealing), min(free_cells, 2)])
    emit(tokens, TABLE, _WASTE[stage, min((state.drawn + 1) >> 1, 23)])
    emit(tokens, TABLE, _CLEARED[stage, state.cleared >> 2])
    emit(tokens, TABLE, _BREAKS[stage, min(survey.breaks >> 1, 23)])
    emit(tokens, TABLE, _LUCK[min(survey.face_down, 22), luck])
    emit(tokens, TABLE, _LUCK_IN_TIME[stage, luck, int(dealing)])
    for suit in range(SUITS):
        height = int(survey.height[0, suit])
        emit(tokens, TABLE, _HEIGHTS[height, survey.height[1, suit]])
        emit(tokens, TABLE, _NEXT_UP[height, _nearest(survey, bit(SUITS * (height + 1) + suit), 0)])

    disorder = 0.08 * survey.face_down + 0.04 * survey.breaks + 0.03 * (state.drawn + dealing)
    tokens.prior = 2.0 + 4.0 * state.cleared / state.n_cards + 0.1 * survey.gaps + 0.05 * free_cells - disorder
