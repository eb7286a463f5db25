"""The formula by which `search` judges a position of a described game, with no training."""

import numpy as np

from solitaire_envs.core.cards import CARD_LIMIT, NO_CARD, SUITS, bit, rank_of
from solitaire_envs.games.building.knowledge import count_face_down, stock_is_hidden
from solitaire_envs.games.building.rules import largest_group
from solitaire_envs.games.building.table import (
    EMPTY_TAKES_ANY,
    MOVE_ANY,
    MOVE_CARD,
    STOCK_TO_PILES,
    accepted_by,
    card_at,
    end_of,
    first_face_up,
    hosts_of,
    stock_size,
    top_card,
)
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import count_bits, scratch

_LOWER_OF_SUIT = np.array([sum(bit(lower) for lower in range(card - SUITS, 3, -SUITS)) for card in range(CARD_LIMIT)])

# Weights are in tenths of log-odds. These are for the terms of `judge`, once every card is known.
TIDINESS = np.array(
    [
        [1.0, -3.0, -0.1, -0.3, -1.0, -0.3, -0.1, -0.4, -0.3, 2.0, -0.05, -1.5, -1.5],  # cards go up
        [0.5, -2.0, 0.0, -0.2, -2.0, -0.2, -1.0, 0.0, 0.0, 3.0, -0.02, -2.0, -2.0],  # whole runs go up
    ]
)
TERMS = TIDINESS.shape[1]

# Until then, these are for `judge` and `_prospects`. All but the first row were tuned on training deals of games of the
# suite `seen`. Some reward disorder, because a move that is not yet made is an option that is still open.
_LIKE_FORTY_THIEVES, _LIKE_EASTHAVEN, _LIKE_SPIDER, _LIKE_YUKON, _LIKE_SCORPION = range(5)
WEIGHTS = np.array(
    [
        [*TIDINESS[0], 0, 0, 0, 0, 0],
        [1.6, -5.0, -0.1, -1.5, -0.6, -0.6, 0.6, 0, -0.1, -1.5, 0, -1.5, -1.5, 0.2, 1.0, -0.1, 0.8, -0.1],
        [0.4, -4.5, 0, -0.5, -0.7, -0.4, -1.3, 0.1, -0.1, 2.0, 0.07, -2.0, -2.0, 0.3, 0.8, 0.2, 0.5, 0.2],
        [0.45, -4.0, -0.25, 0, 1.2, -0.1, -0.5, 0, 0.1, -1.6, 0.06, -1.5, -1.5, 0.9, 0.35, -0.9, 0.5, 0.4],
        [0.9, -5.0, -0.2, -0.4, -0.2, -0.3, 0.3, -0.2, -0.3, 0.4, 0, -1.5, -1.5, 1.2, -0.5, -1.1, 1.0, 0.1],
    ]
)

TALLY = record_type(
    face_down=np.int64,  # but for one that is about to turn up
    heaped=np.int64,  # the sum of each pile's face-down cards, squared
    covering=np.int64,  # blocks that lie over face-down cards
    breaks=np.int64,  # cards that lie on one that does not accept them
    rising=np.int64,  # of those, the ones that are higher than the card under them
    mixed=np.int64,  # cards that lie on a host of another suit
    blocking=np.int64,  # cards that lie over a lower one of their suit
    burying=np.int64,  # cards that lie over one that a foundation needs
    gaps=np.int64,
    low_bottoms=np.int64,  # how far the piles' bottom cards are below a King
    in_cells=np.int64,
)


@jitable
def _tally_pile(state: Record, pile: int, tally: Record) -> None:
    lowest = first_face_up(state, pile)
    end = end_of(state, pile)
    face_down = state.face_down[pile] - int(lowest == end)
    tally.gaps += face_down < 0
    if face_down > 0:
        tally.face_down += face_down
        tally.heaped += face_down * face_down
    elif lowest < end:
        tally.low_bottoms += 13 - rank_of(card_at(state, lowest))
    under = NO_CARD
    beneath = breaks = 0
    for index in range(lowest, end):
        card = card_at(state, index)
        if accepted_by(state, under) >> card & 1:
            tally.mixed += under != card + SUITS
        elif under != NO_CARD:
            breaks += 1
            tally.rising += rank_of(card) > rank_of(under)
        tally.blocking += beneath & _LOWER_OF_SUIT[card] != 0
        tally.burying += beneath & state.wanted != 0
        beneath |= bit(card)
        under = card
    tally.breaks += breaks
    if face_down > 0:
        tally.covering += breaks + (lowest < end)


@jitable
def tally_table(state: Record, tally: Record) -> None:
    """Count what is wrong with a position. `tally` must be zeroed."""
    for pile in range(state.n_piles):
        _tally_pile(state, pile, tally)
    for cell in range(state.n_cells):
        tally.in_cells += state.cell[cell] != NO_CARD


@jitable
def judge(state: Record, weights: Array) -> float:
    """How tidy a position is. The solver orders its search by this too."""
    tally = scratch(TALLY)
    tally_table(state, tally)
    gaps_are_dealt_over = state.stock == STOCK_TO_PILES and stock_size(state) > 0 and not state.by_runs
    gap_worth = 0.2 if state.empty != EMPTY_TAKES_ANY or gaps_are_dealt_over else 1.0
    if state.move == MOVE_CARD:
        gap_worth *= 1.5
    terms = (
        1.0 * state.cleared,
        1.0 * tally.face_down,
        1.0 * tally.heaped,
        1.0 * tally.covering,
        1.0 * tally.breaks,
        1.0 * tally.rising,
        1.0 * tally.mixed,
        1.0 * tally.blocking,
        1.0 * tally.burying,
        gap_worth * tally.gaps,
        1.0 * tally.low_bottoms,
        1.0 * tally.in_cells,
        1.0 * state.drawn if state.pass_number == state.passes else 0.5 * (state.drawn + stock_size(state)),
    )
    tenths = 0.0
    for i in range(len(terms)):
        tenths += weights[i] * terms[i]
    return 0.1 * tenths


@jitable
def _prospects(state: Record, weights: Array) -> float:
    """What could be done next, which a player needs to weigh because it cannot search past a reveal."""
    accepted = 0
    for pile in range(state.n_piles):
        if end_of(state, pile) > first_face_up(state, pile):
            accepted |= accepted_by(state, top_card(state, pile))
    showing = waiting = freed = 0
    movers = reveals = knots = 0
    for pile in range(state.n_piles):
        lowest = first_face_up(state, pile)
        end = end_of(state, pile)
        lowest_mover = end - largest_group(state, pile)
        under = NO_CARD
        beneath = 0
        for index in range(lowest, end):
            card = card_at(state, index)
            hosts = hosts_of(state, card) & state.pending
            knots += hosts != 0 and hosts & ~beneath == 0 and not accepted_by(state, under) >> card & 1
            if index >= lowest_mover and not accepted_by(state, under) >> card & 1:
                waiting |= bit(card)
                if accepted >> card & 1 or (index == end - 1 and state.wanted >> card & 1):
                    movers += 1
                    reveals += index == lowest and state.face_down[pile] > 0
                    freed |= accepted_by(state, under)
            beneath |= bit(card)
            under = card
        showing |= beneath
    terms = (
        movers,
        reveals,
        knots,  # cards that lie over all their hosts
        count_bits(freed & waiting & ~accepted),  # cards that can move after one other
        count_bits((accepted | state.wanted) & state.pending & ~showing),  # lucky cards to turn up
    )
    tenths = 0.0
    for i in range(len(terms)):
        tenths += weights[i] * terms[i]
    return 0.1 * tenths


@jitable
def _kind_of(state: Record) -> int:
    """The row of `WEIGHTS` for this game."""
    if state.move == MOVE_ANY and state.by_runs:
        return _LIKE_SCORPION
    if state.move == MOVE_ANY:
        return _LIKE_YUKON
    if state.by_runs:
        return _LIKE_SPIDER
    return _LIKE_EASTHAVEN if state.stock == STOCK_TO_PILES else _LIKE_FORTY_THIEVES


@jitable
def weigh(state: Record, weights: Array) -> float:
    if count_face_down(state) == 0 and not stock_is_hidden(state):
        return judge(state, TIDINESS[int(state.by_runs)])
    return judge(state, weights) + _prospects(state, weights[TERMS:])


@subroutine
def odds(state: Record) -> float:
    return weigh(state, WEIGHTS[_kind_of(state)])


@jitable
def progress(state: Record) -> float:
    """The share of the work that is done: cards cleared, and face-down cards turned up."""
    dealt_face_down = 0
    for pile in range(state.n_piles):
        dealt_face_down += state.dealt_face_down[pile]
    return (state.cleared + dealt_face_down - count_face_down(state)) / (state.n_cards + dealt_face_down)
