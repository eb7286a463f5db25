"""Value learning on afterstates: the positions that the planner reaches, each before its card turns up.

Valuing the position before a reveal, rather than the actions after it, lets every game teach the network with little
luck in its targets. While the cores play one batch of games with a copy of the weights, one of them learns from the
batch before. So the weights do not depend on the number of cores.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from solitaire_agents.policies.history import History
from solitaire_agents.policies.learned import NETWORK, learned_policy
from solitaire_agents.policies.policy import Policy
from solitaire_agents.search.defaults import planning_for
from solitaire_agents.search.planner import efforts_for, new_tree, room_for
from solitaire_agents.search.planning import TOKENS
from solitaire_agents.search.value_network import aligned, initial_weights
from solitaire_agents.solvers.jobs import solve_state
from solitaire_agents.training.learner import Tensors
from solitaire_agents.training.self_play import GAME, game_drivers, step_type
from solitaire_agents.training.settings.afterstate import AfterstateRecipe
from solitaire_agents.training.temporal_difference import FIRST_VARIANCE, TD_SETTINGS, adam_step, td_learner
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import Game
from solitaire_envs.jit.chance import stream_of, substreams
from solitaire_envs.jit.compiling import Array, records
from solitaire_envs.jit.seen import histories
from solitaire_envs.runtime.batch import Batch

_GAMES_AT_A_TIME = 512
_BATCH = 64  # games that are played with one copy of the weights
_JOB = 8  # games that a thread takes at once
_GAMES_IN_AN_ADAM_STEP = 8
_DEMONSTRATION_NODES = 20_000


class AfterstateLearner:
    """Trains the planner's value network on the planner's own games."""

    def __init__(self, recipe: AfterstateRecipe) -> None:
        self.recipe = recipe
        (self.game,) = recipe.games()
        rules = self.game.rules
        planning = planning_for(self.game)
        self._open = not self.game.hides_cards(recipe.options)
        if recipe.demonstrations and not self._open:
            raise InputError(
                f"The solver sees the cards that {self.game.title} hides, so it can give no demonstrations."
            )
        if recipe.consolation and planning.progress is None:
            raise InputError(f"{self.game.title} has no measure of progress, so a lost game can get no consolation.")
        self._weights = initial_weights(planning, recipe.width, recipe.seed)
        self._moments: Tensors = {}
        if recipe.optimizer == "adam":
            self._moments["momentum"] = np.zeros(self._weights.size, np.float32)
            self._moments["variance"] = np.full(self._weights.size, FIRST_VARIANCE, np.float32)
        self._players_weights = aligned(self._weights)
        self.policy(self.game)  # refuses a game that cannot be planned
        self._drivers = game_drivers(rules, self.game.encodings["cards"], planning, recipe.width)
        self._learn_from = td_learner(planning, recipe.width)
        self._nodes = recipe.nodes if recipe.training_nodes is None else recipe.training_nodes
        longest = recipe.max_episode_steps or self.game.step_cap(recipe.options)
        self._trajectories = records(2 * _BATCH * longest, step_type(rules)).reshape(2, _BATCH, longest)
        self._threads = min(recipe.threads, _BATCH // _JOB + 1)
        self._workspaces = [
            (new_tree(rules, room_for(max(self._nodes, recipe.warm_up_nodes))), histories(1, longest)[0])
            for _ in range(self._threads)
        ]
        self._batch = Batch(self.game, _GAMES_AT_A_TIME, encoding="cards", **recipe.env_options())
        self._batch.seed(substreams(stream_of(recipe.seed), np.arange(_GAMES_AT_A_TIME)))

    def advance(self, done: int) -> tuple[int, dict[str, float]]:
        recipe = self.recipe
        self._batch.start()
        states = self._batch.episodes["state"].copy()
        steps = 0
        played: list[Array] = []
        updates: list[Future[float]] = []
        with ThreadPoolExecutor(self._threads) as pool:
            for number, batch in enumerate(np.split(states, _GAMES_AT_A_TIME // _BATCH)):
                progress = (done + steps) / recipe.steps
                trajectories = self._trajectories[number % 2]
                played.append(self._play(pool, batch, trajectories, warming_up=progress < recipe.warm_up))
                games = _cut_to(recipe.steps - done - steps, trajectories, played[-1])
                if updates:
                    updates[-1].result()
                self._players_weights[:] = self._weights
                updates.append(pool.submit(self._learn, trajectories[: len(games)], games, progress))
                steps += int(_steps_in(games).sum())
                if done + steps == recipe.steps:
                    break
        self._players_weights[:] = self._weights
        games = np.concatenate(played)
        own_games = games[~games["demonstrated"]]
        return steps, {
            "training_win_rate": float(own_games["won"].sum() / max(len(own_games), 1)),
            "learning_rate": recipe.learning_rate * (1 - done / recipe.steps),
            "value_loss": sum(update.result() for update in updates) / steps,
        }

    def _play(self, pool: ThreadPoolExecutor, states: Array, trajectories: Array, warming_up: bool) -> Array:
        """Play a batch of games into the trajectories, and return a GAME for each."""
        recipe = self.recipe
        nodes = recipe.warm_up_nodes if warming_up else self._nodes
        through = self._open and nodes > 0  # the budget goes into one search for a win
        longest = trajectories.shape[1]
        efforts = efforts_for(planning_for(self.game), recipe.width, nodes=nodes, through=through, longest=longest)
        games = records(len(states), GAME)
        if warming_up:
            self._demonstrate(states, trajectories, games)

        def play_job(first: int) -> None:
            job = [part[first : first + _JOB] for part in (states, trajectories, games)]
            workspace = self._workspaces.pop()
            self._drivers.play(*job, *workspace, self._players_weights, efforts, recipe.postpone)
            self._workspaces.append(workspace)

        list(pool.map(play_job, range(0, len(states), _JOB)))
        return games

    def _learn(self, trajectories: Array, games: Array, progress: float) -> float:
        """Returns the sum of the squared errors."""
        rate = self.recipe.learning_rate * (1 - progress)
        tokens = records(1, TOKENS)
        settings = records(1, TD_SETTINGS)
        settings["td_lambda"] = self.recipe.td_lambda
        settings["discount"] = self.recipe.discount
        settings["consolation"] = self.recipe.consolation * (1 - progress)
        if self.recipe.optimizer == "sgd":
            settings["rate"] = rate
            return self._learn_from(trajectories, games, tokens, self._weights, self._weights, settings)
        settings["rate"] = 1.0
        gradient = aligned(np.zeros_like(self._weights))
        momentum, variance = self._moments.values()
        squared_error = 0.0
        for first in range(0, len(games), _GAMES_IN_AN_ADAM_STEP):
            rows = slice(first, first + _GAMES_IN_AN_ADAM_STEP)
            squared_error += self._learn_from(
                trajectories[rows], games[rows], tokens, self._weights, gradient, settings
            )
            adam_step(self._weights.reshape(-1), gradient.reshape(-1), momentum, variance, rate)
        return squared_error

    def _demonstrate(self, states: Array, trajectories: Array, games: Array) -> None:
        for i in range(round(self.recipe.demonstrations * len(states))):
            if line := solve_state(self.game, states[i : i + 1], _DEMONSTRATION_NODES).actions:
                self._drivers.demonstrate(states[i:], trajectories[i:], games[i:], np.array(line))

    def policy(self, game: Game) -> Policy:
        return learned_policy(game, self.recipe.options, self.recipe.model_dump(), {NETWORK: self._weights})

    def weights(self) -> Tensors:
        return {NETWORK: self._weights.copy()}

    def extras(self) -> Tensors:
        dealing = {field: self._batch.episodes[field].copy() for field in ("stream", "cursor")}
        return dealing | {name: moment.copy() for name, moment in self._moments.items()}

    def resume(self, weights: Tensors, extras: Tensors, steps: int) -> None:
        self._weights[:] = self._players_weights[:] = weights[NETWORK]
        for name, values in extras.items():
            if name in self._moments:
                self._moments[name][:] = values
            else:
                self._batch.episodes[name] = values

    def export(self, weights: Tensors, history: History, folder: Path) -> None:
        pass


def _steps_in(games: Array) -> Array:
    """A game with no position to learn from counts as one step, so that a run of such games ends."""
    return np.maximum(games["length"], 1)


def _cut_to(most: int, trajectories: Array, games: Array) -> Array:
    """The first games, with at most so many steps in all. One that is cut keeps its end, where its result is known."""
    steps_so_far = _steps_in(games).cumsum()
    if steps_so_far[-1] <= most:
        return games
    last = np.searchsorted(steps_so_far, most)
    excess = steps_so_far[last] - most
    kept = games[: last + 1].copy()
    kept["length"][last] -= excess
    trajectories[last] = np.roll(trajectories[last], -excess)
    return kept
