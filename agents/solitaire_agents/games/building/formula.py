"""The formula by which `search` judges a position of a building game, with no training: weights over its survey."""

from enum import IntEnum

import numpy as np

from solitaire_agents.games.building.details import passes_left, weigh_details
from solitaire_agents.games.building.moves import knows_all
from solitaire_envs.core.game import Game
from solitaire_envs.games.building.candidates import deals_freely
from solitaire_envs.games.building.compound import moves_singly
from solitaire_envs.games.building.knowledge import cards_to_uncover
from solitaire_envs.games.building.ranks import MOVE_ANY, accepted_by
from solitaire_envs.games.building.survey import SURVEY, Count, survey_pile, survey_piles
from solitaire_envs.games.building.table import (
    EMPTY_TAKES_ANY,
    STOCK_TO_PILES,
    STOCK_TO_WASTE,
    TALON,
    can_refill,
    card_at,
    count_free_cells,
    covered_in_reserve,
    end_of,
    first_face_up,
    size_of,
    start_of,
    stock_goes_to_piles,
)
from solitaire_envs.jit.compiling import Array, Record, jitable, subroutine
from solitaire_envs.jit.machine import count_bits, scratch


class Term(IntEnum):
    """What the formula weighs. Those without a comment are a `Count` of the survey."""

    # How tidy a position is.
    CLEARED = 0  # cards
    FACE_DOWN = 1  # and the covered cards of the reserve
    HEAPED = 2  # the sum of each pile's face-down cards, squared
    COVERING = 3
    BREAKS = 4
    RISES = 5  # but for those onto an equal rank
    OFF_SUIT = 6
    OVER_OWN_SUIT = 7
    OVER_WANTED = 8
    GAPS = 9  # each by what the rules let it do
    LOW_BOTTOMS = 10
    IN_CELLS = 11  # cards there, and the free ones of the reserve
    IN_TALON = 12  # its cards, which weigh the more the fewer passes are left
    # What could be done next, which a player has to weigh because it cannot search past a reveal.
    CAN_MOVE = 13  # bases that a pile or a foundation takes
    CAN_TURN_UP = 14  # of those, the ones on a face-down card
    OVER_ALL_HOSTS = 15
    CAN_MOVE_NEXT = 16  # bases that can move after one other
    OUTS = 17  # cards out of sight that could be played if they turned up


class Kind(IntEnum):
    """Which weights apply. The first two are for positions in which every card is known."""

    OPEN = 0
    OPEN_RUNS = 1  # where whole runs go up
    FORTY_THIEVES = 2  # limited passes through the stock
    KLONDIKE = 3  # unlimited ones
    CASTLES = 4  # no stock, as in Castles in Spain
    EASTHAVEN = 5  # the stock is dealt onto the piles
    SPIDER = 6  # whole runs go up
    YUKON = 7  # any group moves
    SCORPION = 8  # both


# In tenths of log-odds. They were chosen in games of the suite `wide_seen`. Some reward disorder: a move not yet made
# is an option still open. Runs of evolution store their changes to these weights.
# fmt: off
_TENTHS = {
    #                     OPEN   OPEN_RUNS FORTY_THIEVES KLONDIKE CASTLES EASTHAVEN SPIDER YUKON  SCORPION
    Term.CLEARED:        ( 1.0,   0.5,      1.0,          0.0,     0.3,    1.6,      0.4,   0.45,  0.9),
    Term.FACE_DOWN:      (-3.0,  -2.0,     -3.0,         -3.0,    -3.0,   -5.0,     -4.5,  -4.0,  -5.0),
    Term.HEAPED:         (-0.1,   0.0,     -0.1,         -0.1,     0.3,   -0.1,      0.0,  -0.25, -0.2),
    Term.COVERING:       (-0.3,  -0.2,     -0.3,         -0.3,    -0.3,   -1.5,     -0.5,   0.0,  -0.4),
    Term.BREAKS:         (-1.0,  -2.0,     -1.0,         -1.0,    -1.0,   -0.6,     -0.7,   1.2,  -0.2),
    Term.RISES:          (-0.3,  -0.2,     -0.3,         -0.3,    -0.3,   -0.6,     -0.4,  -0.1,  -0.3),
    Term.OFF_SUIT:       (-0.1,  -1.0,     -0.1,         -0.1,    -0.1,    0.6,     -1.3,  -0.5,   0.3),
    Term.OVER_OWN_SUIT:  (-0.4,   0.0,     -0.4,         -0.4,    -0.4,    0.0,      0.1,   0.0,  -0.2),
    Term.OVER_WANTED:    (-0.3,   0.0,     -0.3,         -0.3,    -0.3,   -0.1,     -0.1,   0.1,  -0.3),
    Term.GAPS:           ( 2.0,   3.0,      2.0,          2.0,     4.0,   -1.5,      2.0,  -1.6,   0.4),
    Term.LOW_BOTTOMS:    (-0.05, -0.02,    -0.05,        -0.05,   -0.05,   0.0,      0.07,  0.06,  0.0),
    Term.IN_CELLS:       (-1.5,  -2.0,     -1.5,         -1.5,    -4.0,   -1.5,     -2.0,  -1.5,  -1.5),
    Term.IN_TALON:       (-1.5,  -2.0,     -1.5,          0.1,    -1.5,   -1.5,     -2.0,  -1.5,  -1.5),
    Term.CAN_MOVE:       ( 0.0,   0.0,      0.0,          0.5,     1.0,    0.2,      0.3,   0.9,   1.2),
    Term.CAN_TURN_UP:    ( 0.0,   0.0,      0.0,          1.0,     1.0,    1.0,      0.8,   0.35, -0.5),
    Term.OVER_ALL_HOSTS: ( 0.0,   0.0,      0.0,          0.0,     0.0,   -0.1,      0.2,  -0.9,  -1.1),
    Term.CAN_MOVE_NEXT:  ( 0.0,   0.0,      0.0,          0.0,     0.0,    0.8,      0.5,   0.5,   1.0),
    Term.OUTS:           ( 0.0,   0.0,      0.0,          0.0,     0.0,   -0.1,      0.2,   0.4,   0.1),
}
# fmt: on
WEIGHTS = np.array([[_TENTHS[term][kind] for term in Term] for kind in Kind], np.float32)
_TENTH = 0.1
_TERMS = len(Term)

_LIMITED_GAP = 0.2  # the worth of a gap that not every card may enter, or that a deal or a refill will cover
_GAP_FOR_SINGLE_CARDS = 1.5  # where runs can only be carried


@jitable
def _worth_of_a_gap(state: Record) -> float:
    is_limited = (
        state.empty != EMPTY_TAKES_ANY or can_refill(state) or (stock_goes_to_piles(state) and not state.by_runs)
    )
    return (_LIMITED_GAP if is_limited else 1.0) * (_GAP_FOR_SINGLE_CARDS if moves_singly(state) else 1.0)


@jitable
def _burden_of_talon(state: Record) -> float:
    if state.passes == 1:
        return float(state.drawn)
    return size_of(state, TALON) / (1 + passes_left(state) if state.passes else 2)


@jitable
def _weigh_order(state: Record, survey: Record, weights: Array) -> float:
    counts = survey.counts
    in_reserve = start_of(state, TALON) - start_of(state, state.n_piles)
    covered = covered_in_reserve(state)
    return (
        weights[Term.CLEARED] * state.cleared
        + weights[Term.FACE_DOWN] * (counts[Count.FACE_DOWN] + covered)
        + weights[Term.HEAPED] * (2 * counts[Count.FACE_DOWN_DEPTH] - counts[Count.FACE_DOWN])
        + weights[Term.COVERING] * counts[Count.COVERING]
        + weights[Term.BREAKS] * counts[Count.BREAKS]
        + weights[Term.RISES] * (counts[Count.RISES] - counts[Count.ON_EQUAL])
        + weights[Term.OFF_SUIT] * counts[Count.OFF_SUIT]
        + weights[Term.OVER_OWN_SUIT] * counts[Count.OVER_OWN_SUIT]
        + weights[Term.OVER_WANTED] * counts[Count.OVER_WANTED]
        + weights[Term.GAPS] * counts[Count.GAPS] * _worth_of_a_gap(state)
        + weights[Term.LOW_BOTTOMS] * counts[Count.LOW_BOTTOMS]
        + weights[Term.IN_CELLS] * (state.n_cells - count_free_cells(state) + in_reserve - covered)
        + weights[Term.IN_TALON] * _burden_of_talon(state)
    )


@jitable
def _accepted_under(state: Record, pile: int, bases: int) -> int:
    """The set of cards that would find a host if one of these bases left the pile."""
    cards = 0
    for index in range(first_face_up(state, pile) + 1, end_of(state, pile) if bases else 0):
        cards |= accepted_by(state, card_at(state, index - 1)) * (bases >> card_at(state, index) & 1)
    return cards


@jitable
def _counts_prospects(weights: Array) -> bool:
    """If not, they need not be counted."""
    used = 0
    for weight in weights[Term.CAN_MOVE.value :]:
        used += weight != 0
    return used > 0


@jitable
def _weigh_prospects(state: Record, whole: Record, weights: Array) -> float:
    can_move = can_turn_up = 0
    waiting = accepted_next = 0  # sets of cards
    for pile in range(state.n_piles):
        survey = scratch(SURVEY)
        survey_pile(state, pile, survey)
        loose = survey.loose * (survey.groups == 1)
        movers = loose & (whole.accepted | state.wanted & survey.tops)
        is_lowest_among = movers >> card_at(state, first_face_up(state, pile)) & 1
        can_move += count_bits(movers)
        can_turn_up += is_lowest_among & (state.face_down[pile] > 0)
        waiting |= loose
        accepted_next |= _accepted_under(state, pile, movers)
    outs = (whole.accepted | state.wanted) & state.pending & ~whole.face_up
    return (
        weights[Term.CAN_MOVE] * can_move
        + weights[Term.CAN_TURN_UP] * can_turn_up
        + weights[Term.OVER_ALL_HOSTS] * whole.counts[Count.OVER_ALL_HOSTS]
        + weights[Term.CAN_MOVE_NEXT] * count_bits(waiting & accepted_next & ~whole.accepted)
        + weights[Term.OUTS] * count_bits(outs)
    )


@subroutine
def tidiness(state: Record, weights: Array) -> float:
    """In log-odds. It is all that counts once every card is known, and the solver orders its search by it."""
    survey = scratch(SURVEY)
    survey_piles(state, survey)
    return _TENTH * _weigh_order(state, survey, weights)


def open_weights(game: Game) -> Array:
    return WEIGHTS[Kind.OPEN_RUNS if game.fixed["by_runs"] else Kind.OPEN]


@jitable
def kind_of(state: Record) -> int:
    """While cards are unknown."""
    if state.move == MOVE_ANY:
        return Kind.SCORPION.value if state.by_runs else Kind.YUKON.value
    if state.by_runs:
        return Kind.SPIDER.value
    if state.stock == STOCK_TO_WASTE:
        return Kind.KLONDIKE.value if deals_freely(state) else Kind.FORTY_THIEVES.value
    return Kind.EASTHAVEN.value if state.stock == STOCK_TO_PILES else Kind.CASTLES.value


@jitable
def open_kind_of(state: Record) -> int:
    """Once every card is known."""
    return Kind.OPEN_RUNS.value if state.by_runs else Kind.OPEN.value


@subroutine
def formula(state: Record, move: int, learned: Array) -> float:
    """The log-odds of winning. `learned` is empty, or has weights for before and after every card is known."""
    is_open = knows_all(state)
    weights = learned[int(is_open)] if len(learned) else WEIGHTS[open_kind_of(state) if is_open else kind_of(state)]
    if not (len(learned) or _counts_prospects(weights)):
        return tidiness(state, weights)
    survey = scratch(SURVEY)
    survey_piles(state, survey)
    tenths = _weigh_order(state, survey, weights) + _weigh_prospects(state, survey, weights)
    if len(learned):
        tenths += weigh_details(state, move, survey, weights[_TERMS:])
    return _TENTH * tenths


@jitable
def progress(state: Record) -> float:
    """The share of the work that is done: cards cleared, turned up, or uncovered in the reserve."""
    covered = 0
    for stack in range(state.n_stacks):
        covered += state.dealt_face_down[stack] if stack < state.n_piles else state.dealt[stack] - 1
    return (state.cleared + covered - cards_to_uncover(state)) / (state.n_cards + covered)
