"""How the general evaluator changes the formula of building games, and by which of their rules."""

import numpy as np

from solitaire_agents.games.building.details import Detail
from solitaire_agents.games.building.formula import WEIGHTS, Kind, Term, kind_of, open_kind_of
from solitaire_agents.games.building.moves import knows_all
from solitaire_agents.search.tuning import Tuning, conditions_from
from solitaire_envs.core.cards import DECK
from solitaire_envs.games.building.compound import moves_singly
from solitaire_envs.games.building.ranks import BUILD_ANY, BUILD_COLOUR, BUILD_OTHER_SUIT, BUILD_SUIT, MOVE_SUIT_RUN
from solitaire_envs.games.building.table import EMPTY_TAKES_ANY, NO_REFILL, NO_STOCK, STOCK_TO_PILES, STOCK_TO_WASTE
from solitaire_envs.jit.compiling import Array, Record

_MANY_PILES = 10

# In tenths of log-odds, as the weights are.
_UNITS_OF_TERMS = {
    Term.CLEARED: 0.4,
    Term.FACE_DOWN: 1.2,
    Term.HEAPED: 0.08,
    Term.COVERING: 0.4,
    Term.BREAKS: 0.5,
    Term.RISES: 0.25,
    Term.OFF_SUIT: 0.3,
    Term.OVER_OWN_SUIT: 0.25,
    Term.OVER_WANTED: 0.12,
    Term.GAPS: 1.5,
    Term.LOW_BOTTOMS: 0.06,
    Term.IN_CELLS: 0.7,
    Term.IN_TALON: 0.6,
    Term.CAN_MOVE: 0.3,
    Term.CAN_TURN_UP: 0.5,
    Term.OVER_ALL_HOSTS: 0.4,
    Term.CAN_MOVE_NEXT: 0.2,
    Term.OUTS: 0.12,
}
_UNITS_OF_DETAILS = {
    Detail.PILES_FACE_DOWN: 0.8,
    Detail.SUIT_RUNS: 0.04,
    Detail.OVER_LOWER: 0.15,
    Detail.OVER_HOST: 0.3,
    Detail.BURDEN: 0.008,
    Detail.TIDY_PILES: 0.5,
    Detail.FIRST_GAP: 1.2,
    Detail.LONE_CARDS: 0.6,
    Detail.ACCEPTED: 0.1,
    Detail.TOP_HEIGHTS: 0.03,
    Detail.UNEVEN: 0.03,
    Detail.DEALING: 1.5,
    Detail.COVERED_IN_RESERVE: 1.2,
    Detail.CAN_GO_UP: 0.4,
    Detail.AT_HAND_FITTING: 0.5,
    Detail.PASSES_LEFT: 3.0,
    Detail.LOW_IN_TALON: 0.08,
    Detail.TALON_OVER_OWN_SUIT: 0.25,
    Detail.TALON_FITTING: 0.15,
    Detail.IN_REACH: 0.3,
    Detail.TALON_WITHOUT_HOST: 0.2,
}


def _first_weights(state: Record) -> Array:
    """While cards are unknown, and once none is. `search` weighs no details."""
    return np.pad(WEIGHTS[[kind_of(state), open_kind_of(state)]], ((0, 0), (0, len(Detail))))


def _conditions(state: Record) -> Array:
    has_waste = state.stock == STOCK_TO_WASTE
    kinds = {kind.name: kind == kind_of(state) for kind in Kind if kind not in (Kind.OPEN, Kind.OPEN_RUNS)}
    facts = {
        "cards move singly": moves_singly(state),
        "runs move in suit": state.move == MOVE_SUIT_RUN,
        "few hosts": state.build in (BUILD_SUIT, BUILD_COLOUR),
        "many hosts": state.build in (BUILD_OTHER_SUIT, BUILD_ANY) or state.both_ways,
        "gaps are limited": state.empty != EMPTY_TAKES_ANY,
        "gaps are refilled": state.refill != NO_REFILL,
        "a waste": has_waste,
        "a few passes": state.passes > 1,
        "several cards are drawn": state.draw > 1,
        "deals onto the piles": state.stock == STOCK_TO_PILES,
        "two decks": state.n_cards > DECK,
        "many piles": state.n_piles >= _MANY_PILES,
        "face-down cards": state.dealt_face_down.any(),
        "cells": state.n_cells > 0,
        "a reserve": state.n_stacks > state.n_piles,
    }
    return conditions_from(facts, kinds)


def _in_play(deal: Record) -> Array:
    """A game of hidden cards leaves its second phase to the solver."""
    has_face_down = deal.dealt_face_down.any()
    has_reserve = deal.n_stacks > deal.n_piles
    has_spare_places = has_reserve or deal.n_cells > 0
    has_waste = deal.stock == STOCK_TO_WASTE
    terms = {
        Term.FACE_DOWN: has_face_down or has_reserve,
        Term.HEAPED: has_face_down,
        Term.COVERING: has_face_down,
        Term.CAN_TURN_UP: has_face_down,
        Term.IN_CELLS: has_spare_places,
        Term.IN_TALON: deal.stock != NO_STOCK,
    }
    details = {
        Detail.PILES_FACE_DOWN: has_face_down,
        Detail.DEALING: deal.stock != NO_STOCK,
        Detail.COVERED_IN_RESERVE: has_reserve,
        Detail.AT_HAND_FITTING: has_spare_places,
        Detail.PASSES_LEFT: deal.passes > 1,
        Detail.LOW_IN_TALON: has_waste,
        Detail.TALON_OVER_OWN_SUIT: has_waste,
        Detail.TALON_FITTING: has_waste,
        Detail.IN_REACH: has_waste,
        Detail.TALON_WITHOUT_HOST: has_waste,
    }
    counted = [terms.get(term, True) for term in Term] + [details.get(detail, True) for detail in Detail]
    is_open = knows_all(deal)
    return np.outer([not is_open, is_open], counted)


_UNITS = [_UNITS_OF_TERMS[term] for term in Term] + [_UNITS_OF_DETAILS[detail] for detail in Detail]
TUNING = Tuning(_first_weights, np.array(_UNITS), _conditions, _in_play)
