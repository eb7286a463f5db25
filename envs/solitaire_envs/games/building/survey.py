"""The survey of a position: what a card player counts in the piles. Everything that judges a position reads it.

A *run* is a stretch of cards each of which lies on one that accepts it, its *host*. The lowest card of a run is its
*base*, and a base that lies on a face-up card is a *break*. A *group* is a stretch that may move together. Ranks
count from the rank that starts the foundations.

The survey is compiled into each of its readers, which then pays only for what it reads.
"""

from enum import IntEnum

import numpy as np

from solitaire_envs.core.cards import KING, NO_CARD, bit, suit_of
from solitaire_envs.games.building.ranks import (
    MOVE_ANY,
    MOVE_CARD_OR_PILE,
    accepted_by,
    accepts,
    continues_suit,
    height_of,
    hosts_of,
    lower_cards,
    lower_of_suit,
    moves_with,
)
from solitaire_envs.games.building.table import card_at, end_of, first_face_up, start_of
from solitaire_envs.games.unknown import UNKNOWN
from solitaire_envs.jit.compiling import Record, jitable, record_type
from solitaire_envs.jit.machine import scratch


class Count(IntEnum):
    """Of one pile, or summed over all. Those before OVER_WANTED are the menu's first tallies, in their order."""

    FACE_DOWN = 0  # but for one that is turning up
    PILES_FACE_DOWN = 1
    FACE_DOWN_DEPTH = 2  # 1 for a pile's highest face-down card, 2 for the next, and so on
    TURNING_UP = 3  # cards that a move has uncovered or dealt, and that the player has yet to see
    GAPS = 4
    BREAKS = 5
    RISES = 6  # breaks that are not lower than the card under them
    OFF_SUIT = 7  # cards on a host of another suit
    SUIT_RUNS = 8  # pairs of cards that lie in one run in suit
    OVER_OWN_SUIT = 9  # cards above a lower one of their suit
    OVER_LOWER = 10  # cards above any lower one
    OVER_HOST = 11  # breaks above one of their own hosts
    BURDEN = 12  # for each break the face-up cards under it, weighted from 13 for an Ace to 1 for a King
    COVERING = 13  # runs that lie over face-down cards
    TIDY_PILES = 14  # those that are one run
    TIDY_RANKS = 15  # of their bottom cards
    OVER_WANTED = 16  # cards above one that a foundation needs next
    OVER_ALL_HOSTS = 17  # breaks above every host that they have left
    LOW_BOTTOMS = 18  # the ranks from a pile's bottom card up to a King, if it shows
    ON_EQUAL = 19  # cards on one of their own rank


COUNTS = len(Count)
SURVEY = record_type(
    # Sets of cards.
    face_up=np.int64,
    tops=np.int64,
    accepted=np.int64,  # by the top cards
    bases=np.int64,
    # Of one pile only.
    loose=np.int64,  # the bases that could move, given room to carry the top run
    off_suit=np.int64,  # the cards that may move with all that lies on them, and do not continue their suit
    runs=np.int64,
    top_run=np.int64,  # its length
    groups=np.int64,  # in the top run
    # What it takes to go on with more cards.
    cards=np.int64,  # the face-up ones surveyed
    in_suit=np.int64,  # the cards under the last one that form a run in suit with it
    weight=np.int64,  # of them all, as in BURDEN
    counts=(np.int16, COUNTS),
)


@jitable
def _survey_cards(table: Record, first: int, end: int, survey: Record) -> None:
    """Go up through a pile's face-up cards. Nothing branches, since no processor can foresee how cards lie."""
    counts = survey.counts
    under = card_at(table, first + survey.cards - 1) if survey.cards else NO_CARD
    height_under = height_of(table, under)
    for index in range(first + survey.cards, end):
        card = card_at(table, index)
        height = height_of(table, card)
        below = survey.face_up
        is_built = accepts(table, under, card)
        is_break = (under != NO_CARD) & (not is_built)
        is_joined = moves_with(table, under, card)
        is_in_suit = continues_suit(under, card)
        hosts_left = hosts_of(table, card) & table.pending
        survey.in_suit = (survey.in_suit + 1) * is_in_suit
        counts[Count.RISES] += is_break & (height >= height_under)
        counts[Count.ON_EQUAL] += height == height_under
        counts[Count.OFF_SUIT] += is_built & (suit_of(card) != suit_of(under))
        counts[Count.SUIT_RUNS] += survey.in_suit
        counts[Count.OVER_OWN_SUIT] += below & lower_of_suit(table, card) != 0
        counts[Count.OVER_LOWER] += below & lower_cards(table, card) != 0
        counts[Count.OVER_HOST] += (not is_built) & (below & hosts_of(table, card) != 0)
        counts[Count.BURDEN] += survey.weight * (not is_built)
        counts[Count.OVER_WANTED] += below & table.wanted != 0
        counts[Count.OVER_ALL_HOSTS] += (not is_built) & (hosts_left != 0) & (hosts_left & ~below == 0)
        survey.runs += not is_built
        survey.bases |= bit(card) * (not is_built)
        survey.top_run = survey.top_run * is_built + 1
        survey.groups = survey.groups * is_built + (not (is_built & is_joined))
        survey.off_suit = survey.off_suit * is_joined | bit(card) * (not is_in_suit)
        survey.weight += KING + 1 - height
        survey.face_up |= bit(card)
        under = card
        height_under = height
    survey.cards = end - first


@jitable
def survey_pile(table: Record, pile: int, survey: Record) -> None:
    """Fill a zeroed SURVEY; or complete that of the same pile, from before some cards were put on it.

    A card that is turning up may still lie face down, or already face up as UNKNOWN.
    """
    lowest = first_face_up(table, pile)
    end = end_of(table, pile)
    face_down = lowest - start_of(table, pile)
    top = card_at(table, end - 1) * (lowest < end)
    is_uncovered = (lowest == end) & (face_down > 0)
    is_unknown = top == UNKNOWN
    face_down -= is_uncovered
    _survey_cards(table, lowest, end - is_unknown, survey)

    survey.tops = bit(top) * (top > UNKNOWN)
    survey.accepted = accepted_by(table, top)
    top_base = bit(card_at(table, end - survey.top_run))
    survey.loose = (survey.bases if table.move == MOVE_ANY else top_base) * (top > UNKNOWN)
    survey.off_suit *= top > UNKNOWN

    counts = survey.counts
    bottom_rank = height_of(table, card_at(table, lowest))
    is_tidy = (face_down == 0) & (survey.runs == 1)
    if table.move == MOVE_CARD_OR_PILE and is_tidy:
        survey.groups = 1
    counts[Count.FACE_DOWN] = face_down
    counts[Count.PILES_FACE_DOWN] = face_down > 0
    counts[Count.FACE_DOWN_DEPTH] = face_down * (face_down + 1) >> 1
    counts[Count.TURNING_UP] = is_uncovered | is_unknown
    counts[Count.GAPS] = start_of(table, pile) == end
    counts[Count.BREAKS] = max(survey.runs - 1, 0)
    counts[Count.COVERING] = survey.runs * (face_down > 0)
    counts[Count.TIDY_PILES] = is_tidy
    counts[Count.TIDY_RANKS] = is_tidy * bottom_rank
    counts[Count.LOW_BOTTOMS] = ((face_down == 0) & (survey.runs > 0)) * (KING - bottom_rank)


@jitable
def survey_piles(table: Record, whole: Record) -> None:
    """Fill a zeroed SURVEY with the sums of all piles' counts, and the unions of their sets."""
    for pile in range(table.n_piles):
        survey = scratch(SURVEY)
        survey_pile(table, pile, survey)
        whole.face_up |= survey.face_up
        whole.tops |= survey.tops
        whole.accepted |= survey.accepted
        whole.bases |= survey.bases
        for count in range(COUNTS):
            whole.counts[count] += survey.counts[count]
