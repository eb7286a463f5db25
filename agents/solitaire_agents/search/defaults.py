"""Ready-made parts of a `Planning`: single moves, moves in rounds, and tokens from the `cards` encoding."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from solitaire_agents.search.planning import AFTERSTATE, PASSING, SCORED, Moves, Planning, Vocabulary, emit
from solitaire_agents.search.strategy import strategy_for
from solitaire_envs.core.game import Game, Rules
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type
from solitaire_envs.jit.machine import count_bits, lowest_bit, scratch
from solitaire_envs.jit.moves import ACTIONS_IN_WORD, NO_MOVE, is_allowed, move_set_type, next_move

_STAGES = 16
_MOST_MOVES_COUNTED = 24


def planning_for(game: Game) -> Planning:
    """The game's own `Planning`, with the defaults for what it lacks."""
    return _completed(strategy_for(game).planning or _from_cards(game), game.rules)


@cache
def _completed(planning: Planning, rules: Rules) -> Planning:
    formula = planning.formula or (_formula_of(planning.odds) if planning.odds else None)
    return replace(planning, moves=planning.moves or single_moves(rules), formula=formula)


def _formula_of(odds: Callable[[Record], float]) -> Callable[[Record, int, Array], float]:
    @jitable
    def formula(state: Record, move: int, weights: Array) -> float:
        return odds(state)

    return formula


@jitable
def _never(state: Record, action: int) -> bool:
    return False


@jitable
def list_actions(actions: Array, out: Array) -> int:
    """Write a set of actions as a list, and return its length."""
    count = 0
    for word in range(len(actions)):
        rest = int(actions[word])
        while rest:
            out[count] = ACTIONS_IN_WORD * word + lowest_bit(rest)
            count += 1
            rest &= rest - 1
    return count


@cache
def single_moves(rules: Rules) -> Moves:
    """Every legal action is a move, and one that `Rules.reveals` leads to an afterstate."""
    legal_moves = rules.legal_moves
    play = rules.play
    reveals = rules.reveals or _never
    move_set = move_set_type(rules.n_actions)

    @jitable
    def candidates(state: Record, out: Array) -> int:
        legal = scratch(move_set).moves
        legal_moves(state, legal)
        return list_actions(legal, out)

    @jitable
    def begin(state: Record, move: int) -> int:
        if reveals(state, move):
            return AFTERSTATE
        play(state, move)
        return SCORED

    return Moves(candidates, begin, play, rules.repeat_key or rules.key)


def in_rounds(game: Game, eager: tuple[int, ...] = (), pointless: Callable[[Record, int], bool] = _never) -> Moves:
    """For a game whose action `deal` ends a round. Every way to play the round is tried, and only its end is valued.

    `eager` actions are taken as soon as they are legal. `pointless(state, action)` ones are skipped.
    """
    legal_moves = game.rules.legal_moves
    play = game.rules.play
    move_set = move_set_type(game.n_actions)
    deal = game.parse_action("deal")
    first_choices = np.array(eager, np.int64)

    @jitable
    def candidates(state: Record, out: Array) -> int:
        legal = scratch(move_set).moves
        legal_moves(state, legal)
        for action in first_choices:
            if is_allowed(legal, action):
                out[0] = action
                return 1
        count = 0
        action = next_move(legal, NO_MOVE)
        while action != NO_MOVE:
            out[count] = action
            count += not pointless(state, action)
            action = next_move(legal, action)
        return count

    @jitable
    def begin(state: Record, move: int) -> int:
        if move == deal:
            return AFTERSTATE
        play(state, move)
        return PASSING

    return Moves(candidates, begin, play, game.rules.key, in_rounds=True)


@cache
def _from_cards(game: Game) -> Planning:
    """Each value in its place; the ranks of neighbouring values, anywhere; and how many moves there are."""
    view = game.encodings["cards"]
    show = view.write
    legal_moves = game.rules.legal_moves
    cleared = game.rules.cleared
    to_clear = game.to_clear
    seen_type = record_type(values=(view.dtype, view.shape))
    move_set = move_set_type(game.n_actions)
    places = math.prod(view.shape)
    ranks = view.high // 4 + 1

    words = Vocabulary()
    value_at = words.table(places, view.high + 1)
    ranks_at = words.table(places, ranks, ranks)
    ranks_anywhere = words.table(ranks, ranks, ranks)
    next_action = words.table(game.n_actions + 1)
    freedom = words.table(_STAGES + 1, _MOST_MOVES_COUNTED + 1)

    @jitable
    def describe(state: Record, tokens: Record) -> None:
        seen = scratch(seen_type).values
        show(state, seen)
        last = before_last = 0
        for place, value in enumerate(seen.flat):
            rank = int(value) >> 2
            emit(tokens, 0, value_at[place, int(value)])
            emit(tokens, 0, ranks_at[place, last, rank])
            emit(tokens, 0, ranks_anywhere[before_last, last, rank])
            before_last = last
            last = rank
        legal = scratch(move_set).moves
        legal_moves(state, legal)
        moves = 0
        for word in legal:
            moves += count_bits(word)
        emit(tokens, 0, freedom[_STAGES * cleared(state) // to_clear, min(moves, _MOST_MOVES_COUNTED)])
        emit(tokens, 0, next_action[tokens.move + 1])

    return Planning(describe, words.size)
