"""An evolution strategy on the weights of the planner's formula.

Each deal is played twice, with weights that lie a random step to either side of the present ones. They then move toward
the side that did better. So the weights are judged by the games' results alone, and need not estimate anything.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from solitaire_agents.policies.history import History
from solitaire_agents.policies.policy import Policy
from solitaire_agents.policies.tuned import FORMULA_CHANGES, tuned_policy, tuning_for
from solitaire_agents.search.defaults import planning_for
from solitaire_agents.search.planner import FORMULA, efforts_for, new_tree, room_for
from solitaire_agents.search.solution import UNKNOWN, WON
from solitaire_agents.solvers.jobs import solve_state
from solitaire_agents.training.learner import Tensors
from solitaire_agents.training.self_play import GAME, game_drivers, step_type
from solitaire_agents.training.settings.evolution import EvolutionRecipe
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import Game
from solitaire_envs.jit.chance import stream_of, substreams
from solitaire_envs.jit.compiling import Array, records
from solitaire_envs.jit.seen import histories
from solitaire_envs.runtime.batch import Batch

_DEALS_IN_A_ROUND = 128  # at least, and at least one of each game
_SIDES = np.array([1, -1])
_LONGEST_GAME = 600  # positions


class EvolutionLearner:
    """Learns the changes of a `Tuning`, in one game or in many of one family."""

    def __init__(self, recipe: EvolutionRecipe) -> None:
        self.recipe = recipe
        self.games = recipe.games()
        first = self.games[0]
        self._tuning = tuning_for(first)
        for game in self.games:
            if tuning_for(game) is not self._tuning:
                raise InputError(f"{first.name} and {game.name} are of two families. Choose one by the setting family.")
        self._changes = np.zeros(self._tuning.shape(first.blank(recipe.options)[0]), np.float32)
        planning = planning_for(first)
        cards = max((game.encodings["cards"] for game in self.games), key=lambda encoding: encoding.shape)
        self._play = game_drivers(first.rules, cards, planning, FORMULA).play
        nodes = recipe.training_nodes or recipe.nodes
        self._efforts = efforts_for(planning, FORMULA, nodes=nodes)
        self._workspaces = [
            (
                records(_LONGEST_GAME, step_type(first.rules)).reshape(1, -1),
                new_tree(first.rules, room_for(nodes)),
                histories(1, _LONGEST_GAME)[0],
            )
            for _ in range(recipe.threads)
        ]
        deals_of_each = -(-_DEALS_IN_A_ROUND // len(self.games))
        options = recipe.env_options()
        self._batches = [Batch(game, deals_of_each, encoding="cards", **options) for game in self.games]
        streams = substreams(stream_of(recipe.seed), np.arange(len(self.games) * deals_of_each))
        for batch, of_game in zip(self._batches, streams.reshape(len(self.games), -1), strict=True):
            batch.seed(of_game)

    def advance(self, done: int) -> tuple[int, dict[str, float]]:
        """One round."""
        recipe = self.recipe
        for batch in self._batches:
            batch.start()
        deals_left = -(-(recipe.steps - done) // len(_SIDES))
        states = np.concatenate([batch.episodes["state"] for batch in self._batches])[:deals_left].view(np.recarray)
        dealt = [batch.game for batch in self._batches for _ in range(len(batch))]
        rng = np.random.default_rng([recipe.seed, done])
        directions = rng.choice(_SIDES, size=(len(states), *self._changes.shape[1:]))
        with ThreadPoolExecutor(recipe.threads) as pool:
            games = np.array(list(pool.map(self._play_both_sides, dealt, np.split(states, len(states)), directions)))
        results = np.where(games["won"], 1, recipe.consolation * games["progress"])

        conditions = np.array([self._tuning.conditions(state) for state in states])
        shares = conditions / (conditions**2).sum(axis=1, keepdims=True)  # so that a game's weights take a whole step
        rate = recipe.learning_rate * (1 - done / recipe.steps)
        self._changes += rate * np.einsum("d,dc,dpt->cpt", results @ _SIDES, shares, directions)
        return games.size, {"training_win_rate": float(games["won"].mean()), "learning_rate": rate}

    def _play_both_sides(self, game: Game, states: Array, direction: Array) -> Array:
        """A GAME for each side, from `states[0]`."""
        weights = self._tuning.weights(states[0], self._changes)
        step = self.recipe.spread * self._tuning.units * direction
        return np.concatenate([self._play_out(game, np.array(states), weights + side * step) for side in _SIDES])

    def _play_out(self, game: Game, states: Array, weights: Array) -> Array:
        played = records(1, GAME)
        played["stops_when_known"] = self.recipe.solver_nodes > 0 and game.hides_cards(self.recipe.options)
        self._plan(states, weights, played)
        if played["is_known"][0]:
            verdict = solve_state(game, states, self.recipe.solver_nodes).verdict
            played["won"] = verdict == WON
            if verdict == UNKNOWN:
                played["stops_when_known"] = False
                self._plan(states, weights, played)
        return played

    def _plan(self, states: Array, weights: Array, played: Array) -> None:
        trajectories, tree, history = workspace = self._workspaces.pop()
        self._play(states, trajectories, played, tree, history, weights.astype(np.float32), self._efforts, True)
        self._workspaces.append(workspace)

    def policy(self, game: Game) -> Policy:
        return tuned_policy(game, game.resolve(self.recipe.options), self.recipe.model_dump(), self.weights())

    def weights(self) -> Tensors:
        return {FORMULA_CHANGES: self._changes.copy()}

    def extras(self) -> Tensors:
        return {field: np.array([batch.episodes[field] for batch in self._batches]) for field in ("stream", "cursor")}

    def resume(self, weights: Tensors, extras: Tensors, steps: int) -> None:
        self._changes[:] = weights[FORMULA_CHANGES]
        for field, values in extras.items():
            for batch, of_game in zip(self._batches, values, strict=True):
                batch.episodes[field] = of_game

    def export(self, weights: Tensors, history: History, folder: Path) -> None:
        pass
