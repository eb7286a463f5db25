"""One look over a position, rank by rank. The encodings, the menu and the players all read it.

The *layout* is the shape and the piles. Rank 0 counts the cards that are UNKNOWN.
"""

import numpy as np

from solitaire_envs.core.cards import ACE, CARD_LIMIT, KING, NO_CARD, SUITS, bit, make_card, rank_of
from solitaire_envs.games.removal.moves import waste_source
from solitaire_envs.games.removal.rules import free_card, taken_by
from solitaire_envs.games.removal.table import (
    EVERY_RANK,
    FIRST_HEAP,
    RANK_LIMIT,
    STACKS,
    TALON,
    card_at,
    card_in,
    end_of,
    partners_of,
    size_of,
    start_of,
    stock_start,
    top_card,
)
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.counts import items_above
from solitaire_envs.jit.machine import add_items, copy_bytes, scratch

_BY_RANK = (np.int8, RANK_LIMIT)
SURVEY = record_type(
    # Sets of ranks.
    free=np.int64,  # of the free cards, those of the talon too
    fitting=np.int64,  # those of which one more free card could leave now
    leaving=np.int64,  # those of which a free card can leave now
    # Counts of cards.
    in_layout=_BY_RANK,
    free_in_layout=_BY_RANK,
    in_waste=_BY_RANK,
    in_stock=_BY_RANK,
    unseen=_BY_RANK,  # among the unknown cards, wherever those lie
)


_COUNTS = record_type(by_rank=_BY_RANK)
_ONE = np.array([(np.arange(RANK_LIMIT) == rank_of(card),) for card in range(CARD_LIMIT)], _COUNTS)
"""For each card, a count of one for its rank."""
_ONE["by_rank"][NO_CARD] = 0


@jitable
def can_leave(survey: Record, rank: int) -> bool:
    """For the rank of a free card."""
    return survey.leaving >> rank & 1 != 0


@jitable
def frees(state: Record, source: int) -> int:
    """How many cards of the layout become free if a source's card leaves."""
    if source >= state.n_places:
        return int(source < waste_source(state) and size_of(state, source - int(state.n_places)) > 1)
    count = 0
    for beneath in range(state.first_beneath[source], state.first_beneath[source] + state.n_beneath[source]):
        count += int(state.blockers[beneath] == 1 and state.places[beneath] != NO_CARD)
    return count


@jitable
def _count_stretch(state: Record, first: int, end: int, out: Array) -> None:
    counts = scratch(_COUNTS).by_rank  # on the stack, where they stay in a register
    for index in range(first, end):
        add_items(counts, _ONE[card_at(state, index)].by_rank)
    add_items(out, counts)


@jitable
def _count_layout(state: Record, survey: Record) -> None:
    cards = scratch(_COUNTS).by_rank
    free = scratch(_COUNTS).by_rank
    for place in range(state.n_places):
        add_items(cards, _ONE[card_in(state, place)].by_rank)
        add_items(free, _ONE[card_in(state, place) * (state.blockers[place] == 0)].by_rank)
    for pile in range(state.n_piles):
        add_items(free, _ONE[top_card(state, pile)].by_rank)
    add_items(survey.in_layout, cards)
    add_items(survey.free_in_layout, free)
    _count_stretch(state, 0, start_of(state, TALON), survey.in_layout)


@jitable
def _count_unseen(state: Record, survey: Record) -> None:
    _count_stretch(state, start_of(state, FIRST_HEAP), start_of(state, STACKS), survey.unseen)
    for rank in range(ACE, KING + 1):
        seen = int(survey.unseen[rank] + survey.in_layout[rank] + survey.in_waste[rank] + survey.in_stock[rank])
        for suit in range(SUITS):
            seen += int(state.gone[make_card(rank, suit)])
        survey.unseen[rank] = SUITS * int(state.decks) - seen
    survey.unseen[0] = 0


@subroutine
def find_leaving(state: Record, survey: Record) -> None:
    """Bring the sets of ranks up to date with `free_in_layout`, the talon and the heaps."""
    free = items_above(survey.free_in_layout, 0) & EVERY_RANK
    twice = items_above(survey.free_in_layout, 1) & EVERY_RANK
    for source in range(waste_source(state), state.n_sources):
        one = bit(rank_of(free_card(state, source))) & EVERY_RANK
        twice |= free & one
        free |= one
    fitting = leaving = int(state.alone)
    for heap in range(state.n_heaps):
        fitting |= taken_by(state, heap)
        leaving = fitting
    if state.n_heaps == 0:
        for rank in range(ACE, KING + 1):
            partners = partners_of(state, rank) * (free >> rank & 1)
            fitting |= partners
            leaving |= partners & (twice | ~bit(rank))  # a card is not its own partner
    survey.free = free
    survey.fitting = fitting
    survey.leaving = leaving & free


@subroutine
def _survey_cards_in_sight(state: Record, survey: Record) -> None:
    _count_layout(state, survey)
    _count_stretch(state, start_of(state, TALON), stock_start(state), survey.in_waste)
    _count_stretch(state, stock_start(state), end_of(state, TALON), survey.in_stock)
    find_leaving(state, survey)


@subroutine
def survey_table(state: Record, survey: Record) -> None:
    """`survey` must be zeroed. It reads every card, so a player's state must have been through `forget_unknown`."""
    _survey_cards_in_sight(state, survey)
    _count_unseen(state, survey)


@jitable
def survey_again(state: Record, earlier: Record, survey: Record) -> None:
    """`survey_table` for a position in which no card has become known since an `earlier` survey."""
    _survey_cards_in_sight(state, survey)
    copy_bytes(survey.unseen, 0, earlier.unseen)
