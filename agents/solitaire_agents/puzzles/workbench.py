"""One game's positions as the makers of puzzles handle them: dealt, played, and judged by the solver."""

import random
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from solitaire_agents.search.solution import LOST, WON, Solution
from solitaire_agents.solvers.jobs import solve_state
from solitaire_envs import Simulator
from solitaire_envs.core.game import Game
from solitaire_envs.core.layout import Position
from solitaire_envs.jit.compiling import Array


class Workbench:
    """A state here is one of its simulator's."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.simulator = Simulator(game)
        self.deal = game.parse_action("deal") if "deal" in game.actions else None
        """The action, in a game that has a stock."""

    def state_of(self, position: Position) -> Array:
        return self.simulator.from_positions([position])[0]

    def position_of(self, state: Array) -> Position:
        return self.simulator.positions(state)[0]

    def legal(self, state: Array) -> list[int]:
        return np.flatnonzero(self.simulator.legal(state)).tolist()

    def along(self, state: Array, line: Sequence[int]) -> list[Array]:
        """The state before each move, and after the last."""
        states = [state]
        for action in line:
            states.append(self.simulator.step(states[-1], action))
        return states

    def solve(self, state: Array, nodes: int) -> Solution:
        is_over, is_won, _ = self.simulator.status(state)
        if is_over:
            return Solution(WON if is_won else LOST, (), 0)
        opened, _ = self.simulator._open(state)  # a solver takes the game's own record
        return solve_state(self.game, opened["state"].copy(), nodes)

    def shortened(self, state: Array, line: Sequence[int]) -> list[int]:
        """A winning line without its detours: from each state, the move that gets furthest along it."""
        states = np.array(self.along(state, line))
        children, parents, actions = self.simulator.children(states)
        places = {key: place for place, key in enumerate(self.simulator.key(states).tolist())}
        leaps = {place: (place + 1, action) for place, action in enumerate(line)}
        for key, parent, action in zip(self.simulator.key(children).tolist(), parents, actions, strict=True):
            if places.get(key, 0) > leaps[parent][0]:
                leaps[parent] = places[key], int(action)
        shorter = []
        place = 0
        while place < len(line):
            place, action = leaps[place]
            shorter.append(action)
        return shorter

    def clearing_moves(self, state: Array) -> list[int]:
        children, _, actions = self.simulator.children(state)
        return actions[self.simulator.status(children)[2] > self.simulator.status(state)[2]].tolist()

    def greedy_line(self, state: Array, most_moves: int) -> list[int]:
        """Again and again the first move that clears a card, or else `deal`."""
        line: list[int] = []
        while len(line) < most_moves:
            moves = self.clearing_moves(state) or [action for action in self.legal(state) if action == self.deal]
            if not moves:
                break
            line.append(moves[0])
            state = self.simulator.step(state, moves[0])
        return line

    def random_walk(self, state: Array, most_moves: int, dice: random.Random) -> Iterator[tuple[int, Array]]:
        """Each move, and the state after it."""
        for _ in range(most_moves):
            if not (moves := self.legal(state)):
                return
            action = dice.choice(moves)
            state = self.simulator.step(state, action)
            yield action, state


@lru_cache(maxsize=2**10)
def workbench_for(game: Game) -> Workbench:
    return Workbench(game)
