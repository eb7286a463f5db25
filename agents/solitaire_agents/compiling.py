"""Filling the cache of compiled code, by using each game a little in every way that there is."""

import contextlib
import functools
import io
import logging
import operator
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from solitaire_agents.evaluation.running import evaluate
from solitaire_agents.games import strategy_for
from solitaire_agents.policies.bundled import bundled_agent
from solitaire_agents.policies.loading import load_policy
from solitaire_agents.policies.specs import BUILT_IN
from solitaire_agents.solvers.jobs import solve
from solitaire_agents.support.parallel import as_finished
from solitaire_agents.support.progress import progress_bar
from solitaire_agents.training.loop import train
from solitaire_envs import InputError, Simulator
from solitaire_envs.core.game import Game
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.jit.dispatching import Part, on_miss
from solitaire_envs.registry import stored_form
from solitaire_envs.vector import SolitaireVectorEnv

_DEALS = "validation:2"
_STEPS = 40  # enough to outgrow the first table of `mask_repeats`
_NODES = 20_000


def compile_games(games: Sequence[Game], workers: int) -> set[str]:
    """Returns the names of the files that the cache lacked."""
    unlike = {_kind_of(game): game for game in games}.values()
    jobs = [functools.partial(_missing_for, use, workers > 1) for game in unlike for use in _uses_of(game)]
    missing: set[str] = set()
    with contextlib.closing(as_finished(operator.call, jobs, workers)) as finished, progress_bar() as bar:
        for _, names in bar.track(finished, len(jobs), description="compiling"):
            missing.update(names)
    return missing


def _kind_of(game: Game) -> object:
    """Described games of one kind run the very same code."""
    if not game.description:
        return game
    players = strategy_for(game), game.hides_cards(game.options), bundled_agent(game, game.options)
    return game.rules, game.encodings["cards"].shape, players


def _uses_of(game: Game) -> Iterator[Callable[[], object]]:
    """The slowest to compile come first, so that the workers end together."""
    for algorithm in "afterstate", "evolution":
        yield functools.partial(_train, game, algorithm)
    for name in reversed(BUILT_IN):
        yield functools.partial(_play, game, name)
    yield functools.partial(solve, game, _DEALS, nodes=_NODES)
    for encoding in reversed(game.encoding_names):
        yield functools.partial(_step_envs, game, encoding)
    yield functools.partial(_simulate, game)


def _missing_for(use: Callable[[], object], is_in_worker: bool) -> list[str]:
    missing: list[Part] = []
    logging.getLogger("solitaire_envs").setLevel(logging.ERROR)  # that it is compiling is no news
    no_second_bar = contextlib.redirect_stderr(io.StringIO()) if is_in_worker else contextlib.nullcontext()
    with on_miss(missing.append), no_second_bar, warnings.catch_warnings(action="ignore"):
        use()
    return [part.file_name for part in missing]


def _train(game: Game, algorithm: str) -> None:
    recipe = {"game": stored_form(game), "algorithm": algorithm, "steps": _STEPS, "checkpoints": 1}
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(InputError):  # not every game has every learner
        train(recipe, Path(folder, "run"), validation_deals=_DEALS)


def _play(game: Game, name: str) -> None:
    try:
        policy = load_policy(name, game)
    except InputError:  # the game has no such player
        return
    evaluate(game, policy, _DEALS, baseline=policy)


def _step_envs(game: Game, encoding: str) -> None:
    env = SolitaireEnv(game=game, encoding=encoding)
    _, info = env.reset(seed=0)
    env.step(info["action_mask"].argmax())
    envs = SolitaireVectorEnv(game=game, num_envs=2, encoding=encoding, mask_repeats=True)
    _, info = envs.reset(seed=0)
    for _ in range(_STEPS):
        *_, info = envs.step(info["action_mask"].argmax(axis=1))


def _simulate(game: Game) -> None:
    simulator = Simulator(game)
    states = simulator.deal(_DEALS)
    simulator.legal(states)
    simulator.status(states)
    simulator.key(states)
    simulator.observe(states)
    simulator.sample(simulator.observe(states, "cards"), 0)
    _, parents, actions = simulator.children(states)
    simulator.step(states[parents], actions)
