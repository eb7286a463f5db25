"""The formula by which `search` judges a position of a removal game, with no training."""

import numpy as np

from solitaire_agents.games.removal.dead_ends import is_dead_end, partners_elsewhere
from solitaire_agents.games.removal.moves import foresee
from solitaire_agents.games.removal.overlaps import OVERLAPS, survey_overlaps
from solitaire_agents.games.removal.prospects import PARTNERS, count_partners, longest_chain
from solitaire_envs.games.removal.rules import cards_left, cleared
from solitaire_envs.games.removal.table import STOCK_REFILLS, TALON, leaves_alone, size_of, stock_size
from solitaire_envs.games.waste import turns_left
from solitaire_envs.jit.compiling import Array, Record, jitable, subroutine
from solitaire_envs.jit.machine import copy_of, count_bits, scratch

# Log-odds for one more of each, in games of pairs and in games of heaps.
WEIGHTS = {
    "cards left": (-0.05, -0.1),
    "cards in the layout": (-0.1, -0.1),
    "covered cards": (-0.05, -0.05),
    "overlaps": (-0.01, -0.01),  # pairs of cards of which one must wait for the other
    "strain": (-0.3, -0.4),  # for each card of the layout, one over the number of its partners
    "free ranks": (0.02, 0.02),
    "chain": (0.0, 0.15),  # the cards that could go on a heap one after another
    "deals left": (0.02, 0.25),
    "dead end": (-3.0, -3.0),
}
_TABLE = np.array(list(WEIGHTS.values()), np.float32).T.copy()
_MOST_TURNS_COUNTED = 2


@jitable
def _deals_left(state: Record) -> float:
    if state.stock == STOCK_REFILLS or state.passes == 0:
        return 0.0
    return (stock_size(state) + min(turns_left(state), _MOST_TURNS_COUNTED) * size_of(state, TALON)) / state.draw


@jitable
def _weigh(known: Record, weights: Array) -> float:
    overlaps = scratch(OVERLAPS)
    survey_overlaps(known, overlaps)
    covered = waiting = 0
    strain = 0.0
    for card in range(overlaps.count):
        rank = int(overlaps.rank[card])
        covered += overlaps.depth[card] > 0
        waiting += overlaps.depth[card]
        if rank and not leaves_alone(known, rank):
            partners = scratch(PARTNERS)
            count_partners(known, overlaps, card, partners)
            strain += 1 / (0.5 + partners.in_layout + partners_elsewhere(known, overlaps.ranks, rank))
        elif not rank:
            strain += 1 / (4.0 * known.decks)
    terms = (
        1.0 * cards_left(known),
        1.0 * overlaps.count,
        1.0 * covered,
        1.0 * waiting,
        strain,
        1.0 * count_bits(overlaps.ranks.free),
        1.0 * longest_chain(known, overlaps.ranks)[0],
        _deals_left(known),
        1.0 * is_dead_end(known, overlaps),
    )
    log_odds = 0.0
    for i in range(len(terms)):
        log_odds += weights[i] * terms[i]
    return log_odds


@subroutine
def formula(state: Record, move: int, weights: Array) -> float:
    known = copy_of(state)
    foresee(known, move)
    return _weigh(known, weights[0]) if len(weights) else _weigh(known, _TABLE[int(state.n_heaps > 0)])


@jitable
def progress(state: Record) -> float:
    return cleared(state) / state.to_clear
