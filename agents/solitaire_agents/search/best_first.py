"""The two best-first searches that any game gets: one over every legal move, and one that a value network orders."""

from dataclasses import replace
from functools import cache

from solitaire_agents.search.attempts import HIGHEST_COST, Attempt, Search, growing, random_shares, search_for_a_win
from solitaire_agents.search.defaults import planning_for, single_moves
from solitaire_agents.search.planner import evaluator
from solitaire_agents.search.planning import AFTERSTATE, PASSING, SCORED, TOKENS, Moves, Planning, moves_of
from solitaire_agents.search.solution import Solution
from solitaire_agents.search.strategy import COEFFICIENTS, Strategy, strategy_for
from solitaire_envs.core.game import Game, Rules
from solitaire_envs.jit.chance import mix
from solitaire_envs.jit.compiling import Array, Record, jitable
from solitaire_envs.jit.machine import copy_of, unwritten
from solitaire_envs.jit.moves import NO_MOVE

_FIRST_ATTEMPT = 2048
_COST_OF_A_MOVE = 8
_STREAM = "taste"  # the shipped verdicts rest on the coefficients that it gives

_FIRST_GUIDED_ATTEMPT = 2_000
_LARGEST_GUIDED_ATTEMPT = 100_000  # a larger budget goes into more attempts
_COST_OF_A_LOGIT = 1 << 16
_NOISE = int(0.3 * _COST_OF_A_LOGIT)  # blurs the order, differently in each attempt after the first


@cache
def every_move(rules: Rules) -> Moves:
    """Each legal action, made whole, with the key that tells all positions apart."""
    play = rules.play

    @jitable
    def begin(state: Record, move: int) -> int:
        play(state, move)
        return SCORED

    return replace(single_moves(rules), begin=begin, key=rules.key)


@cache
def _unpruned(rules: Rules, strategy: Strategy) -> Search:
    cleared = rules.cleared

    @jitable
    def cards_left(state: Record, coefficients: Array) -> float:
        return -cleared(state) * (1 + 8 * coefficients[0])

    distance = strategy.distance or cards_left

    @jitable
    def cost(parent: Record, move: int, child: Record, coefficients: Array) -> float:
        return _COST_OF_A_MOVE * (distance(child, coefficients) + parent.depth * 1.5 * coefficients[-1])

    return Search(every_move(rules), cost)


def solve_best_first(game: Game, states: Array, budget: int) -> Solution:
    """Solve `states[0]` with no prunes, generating at most `budget` positions."""
    strategy = strategy_for(game)
    search = _unpruned(game.rules, strategy)
    sizes = growing(_FIRST_ATTEMPT, 4, strategy.restarts)
    attempts = (Attempt(search, random_shares(i, COEFFICIENTS, _STREAM), size) for i, size in enumerate(sizes))
    return search_for_a_win(game, states, budget, attempts)


@cache
def _guided(planning: Planning, width: int) -> Search:
    moves = moves_of(planning)
    begin = moves.begin
    key = moves.key
    log_odds = evaluator(planning, width)

    @jitable
    def cost(parent: Record, move: int, child: Record, weights: Array) -> float:
        valued = copy_of(parent.state)  # the network knows an afterstate only as it is before its card turns up
        kind = begin(valued, move)
        if kind == PASSING:
            return -HIGHEST_COST
        logit = log_odds(valued, move if kind == AFTERSTATE else NO_MOVE, weights, unwritten(TOKENS))
        noise = mix(key(child) ^ parent.attempt) % _NOISE if parent.attempt else 0
        return -_COST_OF_A_LOGIT * logit - noise

    return Search(moves, cost, proves=False)


def solve_by_network(game: Game, states: Array, budget: int, weights: Array, width: int) -> Solution:
    """Look for a win from `states[0]` by the planner's moves, in the order of a network. The verdict is never LOST."""
    planning = planning_for(game)
    search = _guided(planning, width)
    positions = 2 if moves_of(planning).in_rounds else 1  # in a node
    sizes = growing(_FIRST_GUIDED_ATTEMPT, 2, repeats=2)
    attempts = (Attempt(search, weights, positions * min(size, _LARGEST_GUIDED_ATTEMPT)) for size in sizes)
    return search_for_a_win(game, states, positions * budget, attempts)
