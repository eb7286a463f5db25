"""Which cards of the layout lie over which. It completes the engine's survey, which only counts them by rank."""

import numpy as np

from solitaire_envs.core.cards import NO_CARD, SUITS, bit, rank_of
from solitaire_envs.games.removal.moves import MOST_SOURCES
from solitaire_envs.games.removal.survey import SURVEY, survey_table
from solitaire_envs.games.removal.table import (
    MOST_CARDS,
    MOST_PLACES,
    RANK_LIMIT,
    STOCK_TO_PILES,
    card_at,
    card_in,
    end_of,
    start_of,
)
from solitaire_envs.games.waste import has_pass_left
from solitaire_envs.jit.compiling import Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import count_bits, scratch

MOST_OF_A_RANK = 2 * SUITS
_BY_CARD = (np.int8, MOST_CARDS)
OVERLAPS = record_type(
    ranks=SURVEY,
    under=(np.int64, MOST_PLACES),  # for each place, the set of places whose cards must wait for its own
    count=np.int64,
    # The layout's cards are numbered in reading order, and then pile by pile from the bottom.
    rank=_BY_CARD,
    source=_BY_CARD,
    depth=_BY_CARD,  # how many cards must leave before it
    burden=_BY_CARD,  # how many must wait for it
    on_top=(np.int8, MOST_SOURCES),  # the card that is next to leave each source
    of_rank=(np.int8, (RANK_LIMIT, MOST_OF_A_RANK)),  # the known cards; `ranks.in_layout` has their number
    listed=(np.int8, RANK_LIMIT),
)
_OVER = record_type(places=(np.int64, MOST_PLACES))


@jitable
def _add(overlaps: Record, card: int, source: int, depth: int, burden: int) -> None:
    index = overlaps.count
    rank = rank_of(card)
    overlaps.rank[index] = rank
    overlaps.source[index] = source
    overlaps.depth[index] = depth
    overlaps.burden[index] = burden
    overlaps.on_top[source] = index
    overlaps.of_rank[rank, overlaps.listed[rank] % MOST_OF_A_RANK] = index  # unknown cards may be more
    overlaps.listed[rank] += 1
    overlaps.count += 1


@jitable
def _list_shape(state: Record, overlaps: Record) -> None:
    over = scratch(_OVER).places  # sets of places, each one lower: the first covers nothing, and 63 bits are enough
    for place in range(state.n_places - 1, 0, -1):
        if card_in(state, place) != NO_CARD:
            for beneath in range(state.first_beneath[place], state.first_beneath[place] + state.n_beneath[place]):
                over[beneath] |= over[place] | bit(place - 1)
    for place in range(state.n_places):
        if card_in(state, place) != NO_CARD:
            under = 0
            for beneath in range(state.first_beneath[place], state.first_beneath[place] + state.n_beneath[place]):
                under |= overlaps.under[beneath] | int(card_in(state, beneath) != NO_CARD) << beneath
            overlaps.under[place] = under
            _add(overlaps, card_in(state, place), place, count_bits(over[place]), count_bits(under))


@subroutine
def survey_overlaps(state: Record, overlaps: Record) -> None:
    """Fill a zeroed OVERLAPS. It reads every card, as `survey_table` does."""
    survey_table(state, overlaps.ranks)
    _list_shape(state, overlaps)
    for pile in range(state.n_piles):
        start = start_of(state, pile)
        end = end_of(state, pile)
        for index in range(start, end):
            _add(overlaps, card_at(state, index), state.n_places + pile, end - 1 - index, index - start)


@jitable
def piles_may_be_gathered(state: Record) -> bool:
    return state.stock == STOCK_TO_PILES and has_pass_left(state)


@jitable
def lies_over(state: Record, overlaps: Record, upper: int, lower: int) -> bool:
    """Whether one card of the layout must leave before another is free."""
    if upper <= lower:
        return False
    if overlaps.source[upper] < state.n_places:
        return overlaps.under[overlaps.source[upper]] >> overlaps.source[lower] & 1 != 0
    return overlaps.source[upper] == overlaps.source[lower] and not piles_may_be_gathered(state)


@jitable
def may_meet(state: Record, overlaps: Record, card: int, other: int) -> bool:
    """Whether two cards of the layout can be free at the same time."""
    return card != other and not lies_over(state, overlaps, max(card, other), min(card, other))
