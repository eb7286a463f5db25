"""What lies ahead in a position: which cards stand in each other's way, and how far a chain on a heap can go."""

import numpy as np

from solitaire_envs.core.cards import ACE, KING, NO_CARD, rank_of
from solitaire_envs.games.removal.moves import waste_source
from solitaire_envs.games.removal.rules import FREE, find_free
from solitaire_envs.games.removal.table import (
    MOST_CARDS,
    MOST_PILES,
    MOST_PLACES,
    RANK_LIMIT,
    card_at,
    card_in,
    end_of,
    partners_of,
    size_of,
)
from solitaire_envs.jit.compiling import Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import clear, copy_bytes, count_bits, lowest_bit, scratch, unwritten

PLACE_SETS = np.array([1 << place for place in range(MOST_PLACES - 1)] + [0], np.int64)
"""The set that holds each place of the shape. No set holds the 64th, for which there is only the sign bit."""

LAYERS = record_type(
    overlaps=(np.int64, MOST_PLACES),  # the set of each place and of all that lie over or under it, however far
    partners_in_the_way=(np.int64, MOST_PLACES),  # those of them that hold a partner of its card
    n_under=(np.int8, MOST_PLACES),  # how many places lie under it
)
_PLACES_BY_RANK = record_type(holding=(np.int64, RANK_LIMIT), holding_partners=(np.int64, RANK_LIMIT))

LONGEST_CHAIN = 12
_MOST_TRIES = 32  # moves, in the search for one position's chain
_PLAYED = 0  # in place of a rank
_SEARCH = record_type(
    wanted=(np.int64, LONGEST_CHAIN + 1),  # at each length, the set of ranks that may follow
    chosen=(np.int64, LONGEST_CHAIN + 1),  # the index of the card that was tried there last
    listed=(np.int64, LONGEST_CHAIN + 1),  # the cards that have been free until then
    sources=(np.int8, MOST_CARDS + 1),  # of each of those cards
    ranks=(np.int8, MOST_CARDS + 1),
    unplayed=(np.int8, MOST_CARDS + 1),  # its rank, or _PLAYED
    blockers=(np.int8, MOST_PLACES),
    taken=(np.int8, MOST_PILES),  # from each pile
)


@subroutine
def find_layers(state: Record, layers: Record) -> None:
    """Fill in what follows from the description."""
    clear(layers.n_under)
    for place in range(state.n_places):
        under = 0
        for beneath in range(state.first_beneath[place], state.first_beneath[place] + state.n_beneath[place]):
            under |= layers.overlaps[beneath]
        layers.overlaps[place] = under | PLACE_SETS[place]
        layers.n_under[place] = count_bits(under)
    for place in range(state.n_places):
        for earlier in range(place):
            layers.overlaps[earlier] |= PLACE_SETS[place] * (layers.overlaps[place] >> earlier & 1)


@subroutine
def find_partners_in_the_way(state: Record, layers: Record) -> None:
    """Fill in what follows from the cards. It holds until one turns up."""
    sets = scratch(_PLACES_BY_RANK)
    for place in range(state.n_places):
        sets.holding[rank_of(card_in(state, place))] |= PLACE_SETS[place]
    for rank in range(ACE, KING + 1):
        partners = partners_of(state, rank)
        while partners:
            sets.holding_partners[rank] |= sets.holding[lowest_bit(partners)]
            partners &= partners - 1
    for place in range(state.n_places):
        rank = rank_of(card_in(state, place))
        layers.partners_in_the_way[place] = layers.overlaps[place] & sets.holding_partners[rank]


@jitable
def _list_card(search: Record, count: int, source: int, card: int) -> None:
    search.sources[count] = source
    search.ranks[count] = search.unplayed[count] = rank_of(card)


@jitable
def _uncover(state: Record, search: Record, source: int, count: int) -> int:
    """List the cards that a source's card leaves free, and return the new count."""
    pile = source - int(state.n_places)
    if pile >= 0:
        search.taken[pile] += 1
        _list_card(search, count, source, card_at(state, end_of(state, pile) - int(search.taken[pile]) - 1))
        return count + int(search.taken[pile] < size_of(state, pile))
    for beneath in range(state.first_beneath[source], state.first_beneath[source] + state.n_beneath[source]):
        search.blockers[beneath] -= 1
        _list_card(search, count, beneath, card_in(state, beneath))
        count += int(search.blockers[beneath] == 0 and card_in(state, beneath) != NO_CARD)
    return count


@jitable
def _cover(state: Record, search: Record, source: int) -> None:
    if source >= state.n_places:
        search.taken[source - int(state.n_places)] -= 1
        return
    for beneath in range(state.first_beneath[source], state.first_beneath[source] + state.n_beneath[source]):
        search.blockers[beneath] += 1


@jitable
def _begin_search(state: Record, search: Record, first_ranks: int) -> None:
    free = unwritten(FREE)
    find_free(state, free)
    count = 0
    for i in range(free.count):
        search.sources[i] = free.sources[i]
        search.ranks[i] = search.unplayed[i] = free.ranks[i]
        count += int(free.sources[i] < waste_source(state))
    copy_bytes(search.blockers, 0, state.blockers)
    clear(search.taken)
    search.wanted[0] = first_ranks
    search.chosen[0] = -1
    search.listed[0] = count


@subroutine
def longest_chain(state: Record, first_ranks: int) -> tuple[int, int]:
    """The most cards of the layout that can follow one another onto a heap, and the most that such a chain frees.

    The search goes depth first, and stops after _MOST_TRIES moves. A chain ends at a card that is UNKNOWN.
    """
    search = unwritten(_SEARCH)
    _begin_search(state, search, first_ranks)
    length = longest = most_freed = 0
    for _ in range(_MOST_TRIES):
        while True:
            index = search.chosen[length] + 1
            end = search.listed[length] if length < LONGEST_CHAIN else 0
            while index < end and not search.wanted[length] >> int(search.unplayed[index]) & 1:
                index += 1
            if index < end:
                break
            if length == 0:
                return longest, most_freed
            length -= 1
            search.unplayed[search.chosen[length]] = search.ranks[search.chosen[length]]
            _cover(state, search, int(search.sources[search.chosen[length]]))
        search.chosen[length] = index
        search.unplayed[index] = _PLAYED
        length += 1
        search.wanted[length] = partners_of(state, search.ranks[index])
        search.chosen[length] = -1
        search.listed[length] = _uncover(state, search, int(search.sources[index]), search.listed[length - 1])
        longest = max(longest, length)
        most_freed = max(most_freed, search.listed[length] - search.listed[0])
    return longest, most_freed
