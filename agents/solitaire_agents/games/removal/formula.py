"""The formula by which `search` judges a position of a removal game, with no training: weights over its survey."""

from enum import IntEnum

import numpy as np

from solitaire_agents.games.removal.dead_ends import elsewhere, is_dead_end, partners_elsewhere
from solitaire_agents.games.removal.moves import foresee
from solitaire_agents.games.removal.overlaps import OVERLAPS, survey_overlaps
from solitaire_agents.games.removal.prospects import (
    EVERY_RANK,
    PARTNERS,
    chain_length,
    count_partners,
    welcome_ranks,
)
from solitaire_envs.core.cards import ACE, KING, SUITS
from solitaire_envs.games.removal.rules import cleared
from solitaire_envs.games.removal.table import STOCK_REFILLS, TALON, leaves_alone, partners_of, size_of, stock_size
from solitaire_envs.jit.compiling import Array, Record, jitable, subroutine
from solitaire_envs.jit.counts import sum_over
from solitaire_envs.jit.machine import copy_of, count_bits, scratch


class Term(IntEnum):
    """What the formula weighs."""

    IN_LAYOUT = 0  # cards
    IN_TALON = 1  # cards, if they have to go too
    IN_STOCK = 2  # cards that can still be dealt in this pass
    COVERED = 3  # cards of the layout that are not free
    OVERLAPS = 4  # pairs of cards of which one must wait for the other
    STRAIN = 5  # for each card of the layout, about one over the number of its partners
    FREE_RANKS = 6
    CHAIN = 7  # the cards that could go on a heap one after another
    DEAD_END = 8
    BEYOND_LAYOUT = 9  # cards of the talon that the layout has no partner left for, if they have to go
    WELCOME = 10  # the share of the unknown cards that would let a free card leave


class Kind(IntEnum):
    """Which weights apply."""

    HEAPS = 0
    PAIRS = 1
    PAIRS_AND_PASSES = 2  # every card will be known after this pass, so it pays to put doubtful moves off


# In tenths of log-odds. They were chosen on training deals. Runs of evolution store their changes to these weights.
# fmt: off
_TENTHS = {
    #                     HEAPS   PAIRS   PAIRS_AND_PASSES
    Term.IN_LAYOUT:     ( -1.0,   -1.5,    1.0),
    Term.IN_TALON:      ( -1.2,   -0.5,    0.0),
    Term.IN_STOCK:      (  4.5,    0.2,    0.5),
    Term.COVERED:       ( -3.0,   -0.5,    0.0),
    Term.OVERLAPS:      ( -0.3,   -0.1,   -0.1),
    Term.STRAIN:        ( -4.4,   -3.0,   -2.0),
    Term.FREE_RANKS:    (  0.3,    0.2,    0.0),
    Term.CHAIN:         (  4.0,    0.0,    0.0),
    Term.DEAD_END:      (-14.0,  -30.0,  -30.0),
    Term.BEYOND_LAYOUT: (  0.0,   -1.0,   -2.0),
    Term.WELCOME:       ( 10.0,    1.0,    1.0),
}
# fmt: on
WEIGHTS = np.array([[_TENTHS[term][kind] for term in Term] for kind in Kind], np.float32)
_TENTH = 0.1
_LEAST_PARTNERS = 0.5  # keeps the strain of a card that has none finite


@jitable
def first_kind_of(state: Record) -> int:
    """In the first pass."""
    if state.n_heaps:
        return Kind.HEAPS.value
    return Kind.PAIRS_AND_PASSES.value if state.passes != 1 and not state.covered_down else Kind.PAIRS.value


@jitable
def later_kind_of(state: Record) -> int:
    return Kind.HEAPS.value if state.n_heaps else Kind.PAIRS.value


@jitable
def _strain(known: Record, overlaps: Record, card: int) -> float:
    rank = int(overlaps.rank[card])
    if rank == 0:
        return 1 / (SUITS * known.decks)
    if leaves_alone(known, rank):
        return 0.0
    partners = scratch(PARTNERS)
    count_partners(known, overlaps, card, partners)
    return 1 / (_LEAST_PARTNERS + partners.in_layout + partners_elsewhere(known, overlaps.ranks, rank))


@jitable
def _count_beyond_layout(known: Record, ranks: Record) -> int:
    cards = 0
    for rank in range(ACE, KING + 1):
        if not leaves_alone(known, rank):
            cards += max(elsewhere(ranks, rank) - sum_over(ranks.in_layout, partners_of(known, rank)), 0)
    return cards


@jitable
def _weigh(known: Record, weights: Array) -> float:
    overlaps = scratch(OVERLAPS)
    survey_overlaps(known, overlaps)
    ranks = overlaps.ranks
    unseen = max(sum_over(ranks.unseen, EVERY_RANK), 1)
    tenths = (
        weights[Term.IN_TALON] * (0 if known.layout_wins else size_of(known, TALON))
        + weights[Term.IN_STOCK] * (0 if known.stock == STOCK_REFILLS else stock_size(known))
        + weights[Term.FREE_RANKS] * count_bits(ranks.free)
        + weights[Term.CHAIN] * chain_length(known, ranks)
        + weights[Term.WELCOME] * sum_over(ranks.unseen, welcome_ranks(known, ranks)) / unseen
        + weights[Term.DEAD_END] * int(is_dead_end(known, overlaps))
    )
    if not known.layout_wins:
        tenths += weights[Term.BEYOND_LAYOUT] * _count_beyond_layout(known, ranks)
    for card in range(overlaps.count):
        tenths += (
            weights[Term.IN_LAYOUT]
            + weights[Term.COVERED] * int(overlaps.depth[card] > 0)
            + weights[Term.OVERLAPS] * overlaps.depth[card]
            + weights[Term.STRAIN] * _strain(known, overlaps, card)
        )
    return _TENTH * tenths


@subroutine
def log_odds(state: Record, move: int, learned: Array) -> float:
    """`learned` is empty, or has weights for the first pass and for the later ones."""
    known = copy_of(state)
    foresee(known, move)
    is_later = known.pass_number > 1
    if len(learned):
        return _weigh(known, learned[int(is_later)])
    return _weigh(known, WEIGHTS[later_kind_of(known) if is_later else first_kind_of(known)])


@jitable
def progress(state: Record) -> float:
    return cleared(state) / state.to_clear
