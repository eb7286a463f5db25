"""How the general evaluator changes the formula of removal games, and by which of their rules."""

import numpy as np

from solitaire_agents.games.removal.formula import WEIGHTS, Kind, Term, first_kind_of, later_kind_of
from solitaire_agents.search.tuning import Tuning, conditions_from
from solitaire_envs.games.removal.table import NO_STOCK, STOCK_REFILLS
from solitaire_envs.jit.compiling import Array, Record

# In tenths of log-odds, as the weights are.
_UNITS = {
    Term.IN_LAYOUT: 0.6,
    Term.IN_TALON: 0.5,
    Term.IN_STOCK: 0.5,
    Term.COVERED: 0.6,
    Term.OVERLAPS: 0.08,
    Term.STRAIN: 1.5,
    Term.FREE_RANKS: 0.3,
    Term.CHAIN: 0.8,
    Term.DEAD_END: 4.0,
    Term.BEYOND_LAYOUT: 0.6,
    Term.WELCOME: 2.5,
}


def _first_weights(state: Record) -> Array:
    """In the first pass, and after it."""
    return WEIGHTS[[first_kind_of(state), later_kind_of(state)]]


def _conditions(state: Record) -> Array:
    is_open = state.open_cards or (state.stock == NO_STOCK and not state.covered_down)
    kinds = {kind.name: kind == first_kind_of(state) and not is_open for kind in Kind}
    kinds |= {"open heaps": is_open and state.n_heaps > 0, "open pairs": is_open and state.n_heaps == 0}
    facts = {
        "a shape": state.n_places > 0,
        "face-down cards": state.covered_down,
        "the talon may stay": state.layout_wins,
        "the stock refills": state.stock == STOCK_REFILLS,
        "several passes": state.passes != 1,
        "several heaps": state.n_heaps > 1,
        "ranks wrap": state.wrap,
        "two decks": state.decks > 1,
    }
    return conditions_from(facts, kinds)


TUNING = Tuning(_first_weights, np.array([_UNITS[term] for term in Term]), _conditions)
