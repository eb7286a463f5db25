"""How the cards of a removal game could leave, as the formula and the tokens count it."""

import numpy as np

from solitaire_agents.games.removal.overlaps import lies_over, may_meet
from solitaire_envs.core.cards import bit
from solitaire_envs.games.removal.table import MOST_CARDS, RANK_LIMIT, partners_of
from solitaire_envs.jit.compiling import Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import highest_bit, lowest_bit, scratch

NOWHERE = MOST_CARDS
"""The depth of a partner that does not exist."""

PARTNERS = record_type(
    in_layout=np.int64,  # the known cards that it could pair with, or follow onto a heap
    nearest=np.int64,  # the least depth among those
    buried=np.int64,  # the least depth among the partners that lie under it
)
_TAKEN = record_type(of_rank=(np.int8, RANK_LIMIT))


@subroutine
def count_partners(state: Record, overlaps: Record, card: int, partners: Record) -> None:
    """Fill a zeroed PARTNERS for one card of the layout."""
    partners.nearest = NOWHERE
    partners.buried = NOWHERE
    ranks = partners_of(state, overlaps.rank[card])
    while ranks:
        rank = lowest_bit(ranks)
        ranks &= ranks - 1
        for i in range(overlaps.ranks.in_layout[rank]):
            other = overlaps.of_rank[rank, i]
            if lies_over(state, overlaps, card, other):
                partners.buried = min(partners.buried, overlaps.depth[other])
            elif state.n_heaps or may_meet(state, overlaps, card, other):
                partners.in_layout += 1
                partners.nearest = min(partners.nearest, overlaps.depth[other])


@jitable
def _chain(state: Record, ranks: Record, upwards: bool) -> tuple[int, int]:
    taken = scratch(_TAKEN).of_rank
    left = ranks.free
    fitting = ranks.fitting
    length = used = 0
    while fitting & left:
        rank = highest_bit(fitting & left) if upwards else lowest_bit(fitting & left)
        taken[rank] += 1
        if taken[rank] >= ranks.free_in_layout[rank]:
            left &= ~bit(rank)
        fitting = partners_of(state, rank)
        used |= bit(rank)
        length += 1
    return length, used


@subroutine
def longest_chain(state: Record, ranks: Record) -> tuple[int, int]:
    """How many of the free cards could go on a heap one after another, and the set of their ranks.

    It tries two chains: one takes the higher rank wherever there is a choice, and the other the lower.
    """
    if state.n_heaps == 0:
        return 0, 0
    rising = _chain(state, ranks, True)
    falling = _chain(state, ranks, False)
    return rising if rising[0] >= falling[0] else falling
