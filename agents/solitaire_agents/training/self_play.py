"""The planner's training games, compiled whole. They keep the positions that they passed."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from solitaire_agents.search.planner import ROOT, Tree, fruitfulness, needed_moves, planner, trace
from solitaire_agents.search.planning import AFTERSTATE, PASSING, Planning, moves_of
from solitaire_envs.core.game import Encoding, Rules
from solitaire_envs.jit.compiling import Array, Record, driver, jitable, record_type
from solitaire_envs.jit.machine import clear, copy_of, copy_record, scratch
from solitaire_envs.jit.moves import NO_MOVE
from solitaire_envs.jit.seen import add_to_history

GAME = record_type(
    length=np.int64,
    progress=np.float64,
    won=np.bool_,
    demonstrated=np.bool_,
    stops_when_known=np.bool_,  # set by the caller: play only until the player has seen every card
    is_known=np.bool_,  # it has stopped for that
)


@cache
def step_type(rules: Rules) -> np.dtype[Any]:
    """A position of a game's trajectory, as the player knew it. It is `chosen` if it ended a line."""
    return record_type(state=rules.state, move=np.int32, chosen=np.bool_)


class GameDrivers(NamedTuple):
    play: Callable[..., None]
    demonstrate: Callable[..., None]


@jitable
def _no_progress(state: Record) -> float:
    return 0.0


@jitable
def _never(state: Record) -> bool:
    return False


@cache
def game_drivers(rules: Rules, cards: Encoding, planning: Planning, width: int) -> GameDrivers:
    moves = moves_of(planning)
    begin = moves.begin
    finish = moves.finish
    key = moves.key
    is_won = rules.is_won
    restore = rules.restore
    observe = cards.write
    search = planner(rules, planning, width)
    needed = needed_moves(moves)
    bears_fruit = fruitfulness(rules)
    patience = planning.patience
    progress = planning.progress or _no_progress
    knows_all = planning.knows_all or _never
    observation_type = record_type(values=(cards.dtype, cards.shape))

    @jitable
    def walk(state: Record, known: Record, line: Array, trajectory: Array, game: Record) -> None:
        """Make the moves in the true state, and add the positions that `known` passes to the trajectory."""
        for i, move in enumerate(line):
            kind = begin(known, move)
            if kind != PASSING and not is_won(known) and game.length < len(trajectory):
                step = trajectory[game.length]
                copy_record(step.state, known)
                step.move = move if kind == AFTERSTATE else NO_MOVE
                step.chosen = i == len(line) - 1
                game.length += 1
            begin(state, move)
            if kind == AFTERSTATE:
                finish(state, move)
                finish(known, move)
        game.won = is_won(state)

    @jitable
    def play_game(
        state: Record,
        trajectory: Array,
        game: Record,
        tree: Tree,
        history: Array,
        weights: Array,
        effort: Record,
        postpone: bool,
    ) -> None:
        clear(history)
        fruitless = 0
        for _ in range(len(trajectory)):
            game.is_known = game.stops_when_known and knows_all(state)
            if game.is_known:
                break
            known = copy_of(state)
            observation = scratch(observation_type).values
            observe(state, observation)
            restore(known, observation)
            node = search(tree, known, weights, effort, history, tree.no_mask)
            if effort.through and tree.nodes[node].value < 1:
                effort.nodes = 0
                effort.through = False
                continue
            add_to_history(history, key(known))
            fruitless = 0 if bears_fruit(tree, node) else fruitless + 1
            length = needed(tree, node) if postpone and not effort.through else trace(tree, node)
            walk(state, known, tree.line[:length], trajectory, game)
            if node == ROOT or game.won or game.length == len(trajectory):
                break
            if patience and effort.nodes and fruitless > patience:
                break
        game.progress = progress(state)

    def play(
        states: Array,
        trajectories: Array,
        games: Array,
        tree: Tree,
        history: Array,
        weights: Array,
        efforts: Array,
        postpone: bool,
    ) -> None:
        """Play each game that was not demonstrated."""
        for i in range(len(games)):
            if not games[i].demonstrated:
                play_game(states[i], trajectories[i], games[i], tree, history, weights, copy_of(efforts[0]), postpone)

    def demonstrate(states: Array, trajectories: Array, games: Array, line: Array) -> None:
        """Take the first game along a given line of actions."""
        walk(states[0], copy_of(states[0]), line, trajectories[0], games[0])
        games[0].demonstrated = True

    return GameDrivers(driver(play), driver(demonstrate))
