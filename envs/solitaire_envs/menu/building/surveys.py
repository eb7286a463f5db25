"""The surveys of all piles side by side, and what the talon offers: all that the tallies need of a position.

A row changes few places, so only those are surveyed again. Each fact lies in an array with an item for each pile, so
that the tallies can weigh all piles at once.
"""

import numpy as np

from solitaire_envs.core.cards import NO_CARD, SUITS, bit
from solitaire_envs.games.building.candidates import deals_freely, list_reach
from solitaire_envs.games.building.moves import WASTE
from solitaire_envs.games.building.ranks import ALL_CARDS, MOVE_ANY
from solitaire_envs.games.building.survey import SURVEY, Count, survey_pile
from solitaire_envs.games.building.table import MOST_CARDS, MOST_PILES, TALON, card_at, end_of, first_face_up, start_of
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import copy_record, load_word, lowest_bit, scratch
from solitaire_envs.jit.vectors import Vector, bytes_of, total, union, vector_of

DEEPEST = 8  # a card that lies deeper counts as lying so deep. So many fill a word
FARTHEST_GAP = 12
_TALLIED = int(Count.OVER_WANTED)  # the counts before it
PILE_ITEMS = 24  # in an array with an item for each pile, so that they fill whole vectors of the processor
_BYTE_BITS = 8
_RANK_BITS = -SUITS  # of a card

COUNTS = record_type(counts=(np.int16, _TALLIED))
SURVEYS = record_type(
    piles=(COUNTS, MOST_PILES),
    # As in a SURVEY.
    face_up=(np.int64, PILE_ITEMS),
    accepted=(np.int64, PILE_ITEMS),
    loose=(np.int64, PILE_ITEMS),
    off_suit=(np.int64, PILE_ITEMS),
    topmost=(np.int64, PILE_ITEMS),  # the DEEPEST top cards as bytes, with the top card last
    # The talon.
    in_reach=np.int64,
    in_sight=np.int64,
    waste_topmost=np.int64,
    talon_ranks=np.int16,  # the sum of those in sight
    n_places=np.int8,
    places=(np.int8, MOST_CARDS),  # the sizes of the waste at which the cards in reach show
    # More about each pile.
    face_down=(np.int8, PILE_ITEMS),
    groups=(np.int8, PILE_ITEMS),
    top_run=(np.int8, PILE_ITEMS),
    cards=(np.int8, PILE_ITEMS),
    in_suit=(np.int8, PILE_ITEMS),
    runs=(np.int8, PILE_ITEMS),
    weight=(np.int16, PILE_ITEMS),
    lowest=(np.int8, PILE_ITEMS),  # its lowest face-up card, if that is loose
    to_clear=(np.int8, PILE_ITEMS),  # its face-down cards and its runs
)


@jitable
def forget_surveys(surveys: Record) -> None:
    """Until it is surveyed, a pile counts for nothing."""
    copy_record(surveys, scratch(SURVEYS))
    surveys.to_clear[:] = FARTHEST_GAP


@jitable
def tops_of(surveys: Record, piles: Array) -> Vector:
    """For each of so many piles, the set of its top card."""
    return 1 << (vector_of(surveys.topmost, piles) >> _BYTE_BITS * (DEEPEST - 1))


@jitable
def _topmost(table: Record, first: int, end: int) -> int:
    count = min(end - first, DEEPEST)
    cards = np.int64(load_word(table.cards, end - count))  # so that later bytes drop out in plain Python too
    return int(cards << _BYTE_BITS * (DEEPEST - count)) if count else 0


@jitable
def _recall_pile(surveys: Record, pile: int, survey: Record) -> None:
    """Fill in all that `survey_pile` needs to go on."""
    for count in range(_TALLIED):
        survey.counts[count] = surveys.piles[pile].counts[count]
    survey.face_up = surveys.face_up[pile]
    survey.bases = surveys.loose[pile]  # which differ only where bases are of no use
    survey.off_suit = surveys.off_suit[pile]
    survey.groups = surveys.groups[pile]
    survey.top_run = surveys.top_run[pile]
    survey.cards = surveys.cards[pile]
    survey.in_suit = surveys.in_suit[pile]
    survey.runs = surveys.runs[pile]
    survey.weight = surveys.weight[pile]


@jitable
def _note_pile(table: Record, pile: int, has_grown: bool, surveys: Record) -> None:
    survey = scratch(SURVEY)
    if has_grown:
        _recall_pile(surveys, pile, survey)
    survey_pile(table, pile, survey)
    for count in range(_TALLIED):
        surveys.piles[pile].counts[count] = survey.counts[count]
    surveys.face_up[pile] = survey.face_up
    surveys.accepted[pile] = survey.accepted
    surveys.loose[pile] = survey.loose
    surveys.off_suit[pile] = survey.off_suit
    surveys.face_down[pile] = table.face_down[pile]
    surveys.groups[pile] = survey.groups
    surveys.top_run[pile] = survey.top_run
    surveys.cards[pile] = survey.cards
    surveys.in_suit[pile] = survey.in_suit
    surveys.runs[pile] = survey.runs
    surveys.weight[pile] = survey.weight
    lowest = first_face_up(table, pile)
    is_loose = (survey.loose != 0) & ((survey.runs == 1) | (table.move == MOVE_ANY))
    surveys.lowest[pile] = card_at(table, lowest) * is_loose
    surveys.topmost[pile] = _topmost(table, lowest, end_of(table, pile))
    surveys.to_clear[pile] = survey.counts[Count.FACE_DOWN] + survey.runs + FARTHEST_GAP * survey.counts[Count.GAPS]


@jitable
def _note_talon(table: Record, surveys: Record) -> None:
    first = start_of(table, TALON)
    surveys.n_places = list_reach(table, deals_freely(table), surveys.places)
    in_reach = 0
    for index in range(surveys.n_places):
        in_reach |= bit(card_at(table, first + surveys.places[index] - 1))
    in_sight = ranks = 0
    end = end_of(table, TALON) if deals_freely(table) else first + table.drawn
    while end > first:
        cards = bytes_of(_topmost(table, first, end))
        in_sight |= union(1 << cards) & ~bit(NO_CARD)
        ranks += total(cards & _RANK_BITS) // SUITS
        end -= DEEPEST
    surveys.in_reach = in_reach & ALL_CARDS
    surveys.in_sight = in_sight
    surveys.talon_ranks = ranks
    surveys.waste_topmost = 0 if deals_freely(table) else _topmost(table, first, first + table.drawn)


@subroutine
def survey_again(table: Record, line: Record, surveys: Record) -> None:
    """Bring the surveys up to date after a line of moves."""
    all_piles = bit(table.n_piles) - 1
    shrunk = line.sources & all_piles
    while shrunk:
        _note_pile(table, lowest_bit(shrunk), False, surveys)
        shrunk &= shrunk - 1
    grown = line.changed & ~line.sources & all_piles
    while grown:
        _note_pile(table, lowest_bit(grown), True, surveys)
        grown &= grown - 1
    if line.changed & bit(WASTE):
        _note_talon(table, surveys)
