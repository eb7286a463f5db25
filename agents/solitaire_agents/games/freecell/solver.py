"""FreeCell's solver: best-first search over single moves, restarted with other weights and a growing budget.

It has two prunes. It skips a position that it has met, with the piles and the cells in any order; and it plays
safe cards up at once, also where the rules leave that to the player. Neither loses a win, so a search that runs out
of positions proves a loss.
"""

from functools import cache

import numpy as np

from solitaire_agents.games.freecell.cost import SURVEY, WEIGHTS, judge, take_survey, untidiness, weighing
from solitaire_agents.games.freecell.moves import safe_move
from solitaire_agents.search.attempts import Attempt, Search, growing, rescaled, search_for_a_win
from solitaire_agents.search.defaults import list_actions
from solitaire_agents.search.planning import SCORED, Moves
from solitaire_agents.search.solution import Solution
from solitaire_envs.core.game import Game
from solitaire_envs.games.freecell import rules
from solitaire_envs.games.freecell.rules import PLACES, TARGETS
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type
from solitaire_envs.jit.machine import copy_of, copy_record, scratch
from solitaire_envs.jit.moves import move_set_type

# Tuned on validation deals with four cells, by an evolution strategy.
_TUNED = weighing(
    is_break=37,
    under_break=-5,
    host_under_break=9,
    blocks=48,
    blocks_own_suit=5,
    lower_under=-2,
    low_bottom=11,
    over_wanted=18,
    over_safe=23,
    over_next_wanted=9,
    card_up=-66,
    full_cell=8,
    gap=9,
    no_room=20,
    cell_can_build=-14,
    stuck=108,
    move_made=17,
)
_FIRST_ATTEMPT = 4000
_MOVE_SET = move_set_type(PLACES * TARGETS)
_PARENT_SURVEY = record_type(
    piles=SURVEY,
    weights=WEIGHTS,  # a copy on the stack is quicker to read
    inherited=np.int64,  # the part of the cost that children take over: the disorder, and the moves made
)


@jitable
def _candidates(state: Record, out: Array) -> int:
    """The legal moves, but into the first gap alone: the others give the same keys."""
    gaps = rules.gaps(state)
    narrowed = copy_of(state)
    narrowed.empty ^= gaps & (gaps - 1)
    legal = scratch(_MOVE_SET).moves
    rules.legal_moves(narrowed, legal)
    return list_actions(legal, out)


@jitable
def _begin(state: Record, move: int) -> int:
    rules.play(state, move)
    return SCORED


@jitable
def _survey_parent(parent: Record, weights: Array) -> None:
    copy_record(parent.survey.weights, weights[0])
    take_survey(parent.state, parent.survey.piles)
    own = untidiness(parent.state, parent.survey.piles, weights[0])
    parent.survey.inherited = parent.cost - own + weights[0].move_made


@jitable
def _cost(parent: Record, move: int, child: Record, weights: Array) -> float:
    disorder, others = judge(parent.state, parent.survey.piles, child, move // TARGETS, parent.survey.weights)
    return parent.survey.inherited + disorder + others


_SEARCH = Search(
    Moves(_candidates, _begin, rules.play, rules.key),
    _cost,
    forced=safe_move,
    survey=_PARENT_SURVEY,
    take_survey=_survey_parent,
)


@cache
def _weights_for(attempt: int) -> Array:
    scaled = rescaled(_TUNED.view(np.int64, np.ndarray), attempt, "weights")
    return np.rint(scaled).astype(np.int64).view(WEIGHTS)


def solve_freecell(game: Game, states: Array, budget: int) -> Solution:
    """Solve `states[0]`, generating at most `budget` positions."""
    attempts = (Attempt(_SEARCH, _weights_for(i), size) for i, size in enumerate(growing(_FIRST_ATTEMPT, 2)))
    return search_for_a_win(game, states, budget, attempts)
