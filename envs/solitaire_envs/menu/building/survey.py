"""What the tallies need to know of each pile, and of the talon.

A row changes few piles, so each is surveyed by itself, and only those that changed are surveyed again.
"""

import numpy as np

from solitaire_envs.core.cards import FIRST_CARD, KING, NO_CARD, SUITS, bit, rank_of, suit_of
from solitaire_envs.games.building.knowledge import hash_cards, hash_counts
from solitaire_envs.games.building.rules import gap_fillers, moves_with
from solitaire_envs.games.building.table import (
    ALL_CLUBS,
    MOST_CARDS,
    MOST_PILES,
    MOVE_ANY,
    STOCK_TO_PILES,
    TALON,
    UNKNOWN,
    accepted_by,
    card_at,
    end_of,
    first_face_up,
    hosts_of,
    start_of,
    stock_size,
    top_card,
)
from solitaire_envs.jit.chance import mix
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import add_items, clear, highest_bit, lowest_bit, scratch
from solitaire_envs.menu.building.candidates import list_reach
from solitaire_envs.menu.building.compound import deals_freely
from solitaire_envs.menu.columns import Tally

_PILE_TALLIES = int(Tally.CLEARED)
DEEPEST = 8  # a card that lies deeper counts as lying so deep
_OUT_OF_REACH = 3  # the depth of a stock card that dealing passes over
FARTHEST_GAP = 12
REAL_CARDS = -bit(FIRST_CARD)

PILE = record_type(
    key=np.int64,
    # Sets of cards.
    top=np.int64,
    accepted=np.int64,
    face_up=np.int64,
    loose=np.int64,  # the bases of runs that could move, given room to carry them
    lowest=np.int64,  # the lowest face-up card, if it is among those
    hosts=np.int64,  # of that card
    off_suit=np.int64,  # the bases of groups that may move, and do not continue their suit
    within=(np.int64, DEEPEST),  # the top card, the top two, and so on
    tallies=(np.int16, _PILE_TALLIES),
    groups=np.int8,  # in the top run
    to_clear=np.int8,  # its face-down cards and its runs
)
_TALON = record_type(
    in_reach=np.int64,
    in_sight=np.int64,
    within=(np.int64, DEEPEST),
    ranks=np.int16,  # the sum of those in sight
    n_places=np.int8,
    places=(np.int8, MOST_CARDS),  # the sizes of the waste at which the cards in reach show
)
SURVEY = record_type(
    piles=(PILE, 2 * MOST_PILES),  # as they lie; then, for those in `changed`, as a row leaves them
    talons=(_TALON, 2),
    changed=np.int64,  # a set of piles and TALON
    waiting=np.int64,  # the cards that could move if they had a host. `count_tallies` leaves them here
)


@jitable
def pile_in(survey: Record, pile: int) -> Record:
    return survey.piles[pile + MOST_PILES * (survey.changed >> pile & 1)]


@jitable
def talon_in(survey: Record) -> Record:
    return survey.talons[survey.changed >> TALON & 1]


@jitable
def _note_depths(table: Record, first: int, end: int, within: Array) -> None:
    cards = 0
    for depth in range(DEEPEST):
        cards |= int(end - depth > first) << card_at(table, end - depth - 1)
        within[depth] = cards


@jitable
def _survey_pile(table: Record, pile: int, out: Record) -> None:
    lowest = first_face_up(table, pile)
    end = end_of(table, pile)
    face_down = lowest - start_of(table, pile)
    tallies = scratch(PILE).tallies  # on the stack, where they stay in registers
    under = NO_CARD
    below = loose = off_suit = 0
    groups = runs = in_suit = weight_below = 0
    for index in range(lowest, end):
        card = card_at(table, index)
        if card == UNKNOWN:
            tallies[Tally.TURNING_UP] = 1
            loose = off_suit = 0
            break
        is_built = accepted_by(table, under) >> card & 1
        is_joined = index > lowest and moves_with(table, under, card)
        continues_suit = under == card + SUITS
        is_break = (index > lowest) & (1 - is_built)
        in_suit = (in_suit + 1) * continues_suit
        tallies[Tally.BREAKS] += is_break
        tallies[Tally.RISES] += is_break & (rank_of(card) >= rank_of(under))
        tallies[Tally.OFF_SUIT] += is_built & (not continues_suit)
        tallies[Tally.SUIT_RUNS] += in_suit
        tallies[Tally.OVER_OWN_SUIT] += below & ALL_CLUBS << suit_of(card) & (bit(card) - 1) != 0
        tallies[Tally.OVER_LOWER] += below & (bit(card & -SUITS) - 1) != 0
        tallies[Tally.OVER_HOST] += is_break & (below & hosts_of(table, card) != 0)
        tallies[Tally.BURDEN] += weight_below * is_break
        keeps_others = -int(table.move == MOVE_ANY)
        loose = loose if is_built else loose & keeps_others | bit(card)
        off_suit = off_suit * is_joined | int(not continues_suit) << card
        groups = groups * is_built + (not (is_joined and is_built))
        runs += 1 - is_built
        weight_below += KING + 1 - rank_of(card)
        below |= bit(card)
        under = card
    is_tidy = (face_down == 0) & (runs == 1)
    tallies[Tally.FACE_DOWN] = face_down
    tallies[Tally.PILES_FACE_DOWN] = face_down > 0
    tallies[Tally.FACE_DOWN_DEPTH] = face_down * (face_down + 1) // 2
    tallies[Tally.GAPS] = lowest == end
    tallies[Tally.COVERING] = runs * (face_down > 0)
    tallies[Tally.TIDY_PILES] = is_tidy
    tallies[Tally.TIDY_RANKS] = is_tidy * rank_of(card_at(table, lowest))
    clear(out.tallies)
    add_items(out.tallies, tallies)
    out.top = bit(top_card(table, pile))
    out.accepted = accepted_by(table, top_card(table, pile))
    out.face_up = below
    out.loose = loose
    out.lowest = loose & bit(card_at(table, lowest)) if runs == 1 or table.move == MOVE_ANY else 0
    out.hosts = hosts_of(table, highest_bit(out.lowest | 1))
    out.off_suit = off_suit
    out.groups = groups
    out.to_clear = face_down + runs if lowest < end else FARTHEST_GAP
    _note_depths(table, lowest, end, out.within)
    has_own_future = face_down > 0 or (table.stock == STOCK_TO_PILES and stock_size(table) > 0)
    out.key = hash_cards(table, lowest, end, (pile + 1) * has_own_future << 8 | face_down)


@jitable
def _survey_talon(table: Record, out: Record) -> None:
    first = start_of(table, TALON)
    out.n_places = list_reach(table, out.places)
    in_reach = 0
    for index in range(out.n_places):
        in_reach |= bit(card_at(table, first + out.places[index] - 1))
    in_sight = ranks = 0
    for index in range(first, end_of(table, TALON) if deals_freely(table) else first + table.drawn):
        in_sight |= bit(card_at(table, index))
        ranks += rank_of(card_at(table, index))
    out.in_reach = in_reach & REAL_CARDS
    out.in_sight = in_sight
    out.ranks = ranks
    if deals_freely(table):
        for depth in range(DEEPEST):
            out.within[depth] = in_reach if depth < _OUT_OF_REACH else in_sight
    else:
        _note_depths(table, first, first + table.drawn, out.within)


@subroutine
def survey_again(table: Record, survey: Record, places: int) -> None:
    """Survey a set of piles and TALON, into the records that `survey.changed` selects."""
    piles = places & (bit(table.n_piles) - 1)
    while piles:
        pile = lowest_bit(piles)
        piles &= piles - 1
        _survey_pile(table, pile, pile_in(survey, pile))
    if places >> TALON & 1:
        _survey_talon(table, talon_in(survey))


@jitable
def lively_piles(table: Record, survey: Record) -> int:
    """The set of piles that may have a move. Ruling out the others at a glance saves looking at their cards."""
    accepted = gaps = 0
    for pile in range(table.n_piles):
        accepted |= survey.piles[pile].accepted
        gaps |= int(survey.piles[pile].tallies[Tally.GAPS])
    placeable = accepted | gap_fillers(table) * gaps | table.wanted
    if table.n_cells or table.by_runs:
        placeable = REAL_CARDS
    lively = 0
    for pile in range(table.n_piles):
        lively |= int(survey.piles[pile].face_up & placeable != 0) << pile
    return lively


@jitable
def position_key(table: Record, survey: Record) -> int:
    """Equal for positions that differ only in the order of cells, or of piles that have nothing more to show."""
    digest = hash_counts(table) >> 8
    for pile in range(table.n_piles):
        digest += pile_in(survey, pile).key >> 8
    for cell in range(table.n_cells):
        digest += mix(-1 - table.cell[cell]) >> 8
    return mix(digest)
