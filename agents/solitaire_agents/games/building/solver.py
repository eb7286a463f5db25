"""The solver for every building game: narrow and complete attempts of growing size.

A narrow attempt makes the planner's compound moves. It finds wins quickly, but proves nothing. A complete attempt makes
every legal move, so if its queue runs dry the deal is lost. That has three prunes: a safe card goes up at once; a
position is skipped if it has been met before, perhaps with its piles or cells in another order; and the last card of
a reserve stack waits until another needs it (reserves.py). A deadlock is proved with no search (deadlock.py).
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, repeat

from solitaire_agents.games.building.deadlock import is_deadlocked
from solitaire_agents.games.building.formula import open_weights, tidiness
from solitaire_agents.games.building.moves import MOVES, forced_move, key
from solitaire_agents.games.building.reserves import put_off_reserve_cards
from solitaire_agents.search.attempts import Attempt, Search, growing, rescaled, search_for_a_win
from solitaire_agents.search.defaults import list_actions
from solitaire_agents.search.solution import LOST, UNKNOWN, Solution
from solitaire_envs.core.game import Game
from solitaire_envs.games.building.moves import MOST_ACTIONS, action_of
from solitaire_envs.games.building.rules import count_actions, legal_moves
from solitaire_envs.games.building.safety import provably_safe_cards, safe_move
from solitaire_envs.jit.compiling import Array, Record, jitable
from solitaire_envs.jit.machine import clear, unwritten
from solitaire_envs.jit.moves import NO_MOVE, move_set_type, words_for

_SMALLEST_ATTEMPT = 1_000
_GROWTH = 5
_NARROW_IN_A_ROUND = 4  # and then one complete attempt, as large as all of them
_COST_OF_A_MOVE = 0.02  # in log-odds, which keeps lines short
_STEPS_IN_A_LOGIT = 100
_ACTIONS = move_set_type(MOST_ACTIONS)


@jitable
def _every_legal_move(state: Record, out: Array) -> int:
    actions = unwritten(_ACTIONS).moves[: words_for(count_actions(state))]
    clear(actions)
    legal_moves(state, actions)
    return list_actions(actions, out)


@jitable
def _forced(state: Record) -> int:
    move = forced_move(state)
    return NO_MOVE if move == NO_MOVE else action_of(state, move)


@jitable
def _provably_forced(state: Record) -> int:
    """No proof may rest on a whole run going up at once."""
    move = NO_MOVE if state.by_runs else safe_move(state, provably_safe_cards(state))
    return NO_MOVE if move == NO_MOVE else action_of(state, move)


@jitable
def _key(state: Record) -> int:
    return key(state) + state.idle_turns


@jitable
def _cost(parent: Record, move: int, child: Record, weights: Array) -> float:
    return _STEPS_IN_A_LOGIT * (_COST_OF_A_MOVE * parent.depth - tidiness(child, weights))


_NARROW = Search(replace(MOVES, key=_key), _cost, proves=False, forced=_forced, prune=put_off_reserve_cards)
_COMPLETE = Search(
    replace(MOVES, key=_key, candidates=_every_legal_move), _cost, forced=_provably_forced, prune=put_off_reserve_cards
)


def _rounds() -> Iterator[tuple[Search, int]]:
    """A search that goes astray early stays lost, so most attempts are narrow."""
    for size in growing(_SMALLEST_ATTEMPT, _GROWTH):
        yield from chain(repeat((_NARROW, size), _NARROW_IN_A_ROUND), [(_COMPLETE, _NARROW_IN_A_ROUND * size)])


def solve_building(game: Game, states: Array, budget: int) -> Solution:
    """Solve `states[0]`, generating at most `budget` positions."""
    if is_deadlocked(states):
        return Solution(LOST, (), 0)
    states = states.copy()
    states["open_cards"] = True

    def attempts(searches: Iterator[tuple[Search, int]]) -> Iterator[Attempt]:
        for number, (search, size) in enumerate(searches):
            yield Attempt(search, rescaled(open_weights(game), number, "solver"), size)

    first = search_for_a_win(game, states, budget, attempts(_rounds()))
    if first.verdict != UNKNOWN or first.nodes >= budget:
        return first
    # A narrow attempt ran dry, and so would every other.
    rest = search_for_a_win(game, states, budget - first.nodes, attempts(repeat((_COMPLETE, budget))))
    return rest._replace(nodes=first.nodes + rest.nodes)
