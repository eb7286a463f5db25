"""Positions that are lost for want of partners, whatever the order of the talon and of the unknown cards.

In a game of pairs, each card needs a partner of its own, which must be free at the same time. On a heap, each card
needs a neighbour in rank that goes there just before it, and no card serves two. So by Hall's marriage theorem a game
is lost if some cards, taken together, have fewer such partners than they are. It is also lost if a rank is cut off: no
chain of the ranks that are left leads to it from a heap.
"""

import numpy as np

from solitaire_agents.games.removal.overlaps import MOST_OF_A_RANK, may_meet, piles_may_be_gathered
from solitaire_envs.core.cards import ACE, KING, NO_CARD, RANKS, bit, rank_of
from solitaire_envs.games.removal.rules import taken_by
from solitaire_envs.games.removal.table import (
    FIRST_HEAP,
    RANK_LIMIT,
    STOCK_TO_HEAP,
    leaves_alone,
    partners_of,
    top_card,
)
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import count_bits, lowest_bit, scratch

_MARKET = record_type(demand=(np.int64, RANK_LIMIT), supply=(np.int64, RANK_LIMIT))
_PARTNERS = record_type(sets=(np.int64, MOST_OF_A_RANK))
_MOST_PARTNERS = 63  # that a set can tell apart

_EVERY_OTHER_RANK = np.array([*range(ACE, KING + 1, 2), *range(ACE + 1, KING, 2)] * 2)
"""Each of these ranks shares a neighbour with the next: Ace, Three, ..., King, and with `wrap` Two, Four and so on."""


@jitable
def elsewhere(ranks: Record, rank: int) -> int:
    """The cards of a rank that lie in the talon, or are unknown."""
    return int(ranks.in_waste[rank]) + int(ranks.in_stock[rank]) + int(ranks.unseen[rank])


@jitable
def partners_elsewhere(state: Record, ranks: Record, rank: int) -> int:
    cards = 0
    partners = partners_of(state, rank)
    while partners:
        cards += elsewhere(ranks, lowest_bit(partners))
        partners &= partners - 1
    return cards


@jitable
def _must_leave(state: Record, ranks: Record, rank: int) -> int:
    """How many cards of a rank a win is sure to take by a move."""
    if state.layout_wins and piles_may_be_gathered(state):
        return 0
    if state.layout_wins or state.stock == STOCK_TO_HEAP:
        return int(ranks.in_layout[rank])
    return int(ranks.in_layout[rank]) + elsewhere(ranks, rank)


@jitable
def _some_cards_lack_partners(partners: Array, cards: int, spare: int) -> bool:
    """`partners` has a set for each card. `spare` more partners would suit any of them."""
    for chosen in range(1, bit(cards)):
        united = 0
        for card in range(cards):
            united |= partners[card] * (chosen >> card & 1)
        if count_bits(united) + spare < count_bits(chosen):
            return True
    return False


@jitable
def _rank_lacks_partners(state: Record, overlaps: Record, rank: int) -> bool:
    ranks = overlaps.ranks
    needed = _must_leave(state, ranks, rank)
    spare = partners_elsewhere(state, ranks, rank)
    if needed <= spare:
        return False
    cards = int(ranks.in_layout[rank])
    sets = scratch(_PARTNERS).sets
    count = 0
    partners = partners_of(state, rank)
    while partners:
        partner = lowest_bit(partners)
        partners &= partners - 1
        if count + ranks.in_layout[partner] > _MOST_PARTNERS:
            return False
        for i in range(ranks.in_layout[partner]):
            for card in range(cards):
                meets = may_meet(state, overlaps, overlaps.of_rank[rank, card], overlaps.of_rank[partner, i])
                sets[card] |= int(meets) << count
            count += 1
    return count + spare < needed or (cards > spare and _some_cards_lack_partners(sets, cards, spare))


@jitable
def _pairs_fall_short(state: Record, overlaps: Record) -> bool:
    for rank in range(ACE, KING + 1):
        needs_a_partner = partners_of(state, rank) != 0 and not leaves_alone(state, rank)
        if needs_a_partner and _rank_lacks_partners(state, overlaps, rank):
            return True
    return False


@jitable
def _worst_shortage(state: Record, market: Record) -> int:
    """Over all stretches of `_EVERY_OTHER_RANK`: by how many their cards outnumber their neighbours."""
    supply = market.supply
    if state.wrap:
        supply[ACE - 1] = supply[KING]
        supply[KING + 1] = supply[ACE]
    worst = 0
    shortage = -RANK_LIMIT * MOST_OF_A_RANK  # of the worst stretch that ends at the last rank
    for rank in _EVERY_OTHER_RANK[: 2 * RANKS if state.wrap else RANKS]:
        alone = -supply[rank - 1]
        shares_a_neighbour = state.wrap or rank != ACE + 1
        shortage = (max(shortage, alone) if shares_a_neighbour else alone) + market.demand[rank] - supply[rank + 1]
        worst = max(worst, shortage)
    return worst


@jitable
def _within_reach(state: Record, first: int, present: int) -> int:
    """The ranks that can ever go on a heap, if the `first` can now, and cards of the `present` ranks are left."""
    reached = first
    followed = 0
    while reached & present & ~followed:
        rank = lowest_bit(reached & present & ~followed)
        followed |= bit(rank)
        reached |= partners_of(state, rank)
    return reached


@jitable
def _heaps_fall_short(state: Record, ranks: Record) -> bool:
    market = scratch(_MARKET)
    present = needed = first = empty_heaps = 0
    for rank in range(ACE, KING + 1):
        market.demand[rank] = _must_leave(state, ranks, rank)
        market.supply[rank] = ranks.in_layout[rank] + elsewhere(ranks, rank)
        needed |= int(market.demand[rank] > 0) << rank
        present |= int(market.supply[rank] > 0) << rank
        if state.stock == STOCK_TO_HEAP and elsewhere(ranks, rank):
            first |= partners_of(state, rank)
    for heap in range(state.n_heaps):
        top = top_card(state, FIRST_HEAP + heap)
        first |= taken_by(state, heap)
        empty_heaps += top == NO_CARD
        market.supply[rank_of(top)] += rank_of(top) != 0
    return needed & ~_within_reach(state, first, present) != 0 or _worst_shortage(state, market) > empty_heaps


@subroutine
def is_dead_end(state: Record, overlaps: Record) -> bool:
    """For a state that may hold UNKNOWN cards, and its OVERLAPS."""
    return _heaps_fall_short(state, overlaps.ranks) if state.n_heaps else _pairs_fall_short(state, overlaps)
