"""How the cards of a removal game could leave, as the formula and the tokens count it."""

import numpy as np

from solitaire_agents.games.removal.overlaps import lies_over, may_meet
from solitaire_envs.core.cards import ACE, KING, bit
from solitaire_envs.games.removal.outlook import longest_chain
from solitaire_envs.games.removal.table import MOST_CARDS, partners_of
from solitaire_envs.jit.compiling import Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import lowest_bit

EVERY_RANK = bit(KING + 1) - bit(ACE)
NOWHERE = MOST_CARDS
"""The depth of a partner that does not exist."""

PARTNERS = record_type(
    in_layout=np.int64,  # the known cards that it could pair with, or follow onto a heap
    nearest=np.int64,  # the least depth among those
    buried=np.int64,  # the least depth among the partners that lie under it
)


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
def chain_length(state: Record, ranks: Record) -> int:
    """How many known cards of the layout could go on a heap one after another."""
    return longest_chain(state, ranks.fitting)[0] if state.n_heaps and ranks.leaving else 0


@jitable
def welcome_ranks(state: Record, ranks: Record) -> int:
    """The set of ranks that would let a free card leave."""
    welcome = 0
    for rank in range(ACE, KING + 1):
        welcome |= int(partners_of(state, rank) & ranks.free != 0) << rank
    return welcome


@jitable
def is_turning_up(overlaps: Record, card: int) -> bool:
    """At an afterstate, such a card is free and still unknown."""
    return overlaps.rank[card] == 0 and overlaps.depth[card] == 0
