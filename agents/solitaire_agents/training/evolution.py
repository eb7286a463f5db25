"""An evolution strategy on the weights of the planner's formula.

Each deal is played twice, with weights that lie a random step to either side of the present ones. They then move toward
the side that did better. So the weights are judged by the games' results alone, and need not estimate anything.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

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


class _Deal(NamedTuple):
    game: Game
    state: Array
    """An array of one."""
    weights: Array
    shares: Array
    """Of a step, for each condition. Together they move this game's weights by the whole step."""
    in_play: Array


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
        pairs_left = -(-(recipe.steps - done) // len(_SIDES))
        rng = np.random.default_rng([recipe.seed, done])
        deals = self._next_deals()[:pairs_left]
        games, gradient = self._try_steps(deals, rng)
        close_deals = [deal for deal, wins in zip(deals, games["won"], strict=True) if wins.sum() == 1]
        replayed = (close_deals * recipe.replays)[: pairs_left - len(deals)]
        if replayed:
            gradient += self._try_steps(replayed, rng)[1]
        rate = recipe.learning_rate * (1 - done / recipe.steps)
        self._changes += rate * gradient
        steps = len(_SIDES) * (len(deals) + len(replayed))
        return steps, {"training_win_rate": float(games["won"].mean()), "learning_rate": rate}

    def _next_deals(self) -> list[_Deal]:
        deals = []
        for batch in self._batches:
            batch.start()
            states = batch.episodes["state"].copy()
            first = states.view(np.recarray)[0]
            conditions = self._tuning.conditions(first)
            shares = conditions / (conditions**2).sum()
            weights = self._tuning.weights(first, self._changes)
            in_play = self._tuning.in_play(first)
            deals += [_Deal(batch.game, state, weights, shares, in_play) for state in np.split(states, len(states))]
        return deals

    def _try_steps(self, deals: list[_Deal], rng: np.random.Generator) -> tuple[Array, Array]:
        """Play a random step to either side in each deal. Returns the GAMEs, and the gradient that they show."""
        directions = rng.choice(_SIDES, size=(len(deals), *self._changes.shape[1:]))
        directions *= np.array([deal.in_play for deal in deals])
        with ThreadPoolExecutor(self.recipe.threads) as pool:
            games = np.array(list(pool.map(self._play_both_sides, deals, directions)))
        results = np.where(games["won"], 1, self.recipe.consolation * games["progress"])
        shares = np.array([deal.shares for deal in deals])
        return games, np.einsum("d,dc,dpt->cpt", results @ _SIDES, shares, directions, optimize=True)

    def _play_both_sides(self, deal: _Deal, direction: Array) -> Array:
        """A GAME for each side."""
        step = self.recipe.spread * self._tuning.units * direction
        return np.concatenate(
            [self._play_out(deal.game, deal.state.copy(), deal.weights + side * step) for side in _SIDES]
        )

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
