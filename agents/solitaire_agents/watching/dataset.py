"""Games as a Minari dataset, for offline RL and imitation."""

import os
import re
import shutil
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from solitaire_agents.playing.arena import cut_into_batches
from solitaire_agents.playing.records import replay_in
from solitaire_agents.playing.replay import RESIGNED, SOLVER, Replay, record_games, solver_replays
from solitaire_agents.playing.studies import Study
from solitaire_agents.solvers.jobs import budget_for, solve_each
from solitaire_agents.support.interrupts import interrupt_deferred
from solitaire_agents.support.progress import progress_bar
from solitaire_agents.support.stored import exclusively
from solitaire_agents.watching.players import load_player
from solitaire_envs.core.deals import DealSpec, unique_deals
from solitaire_envs.core.errors import InputError, import_extra
from solitaire_envs.core.files import writing
from solitaire_envs.core.game import Game
from solitaire_envs.core.options import Options
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.jit.compiling import Array
from solitaire_envs.runtime.batch import Batch

_WRITTEN_AT_ONCE = 64  # games; Ctrl-C waits for them
_FOLDER_VARIABLE = "MINARI_DATASETS_PATH"


def export_games(
    dataset_id: str | None,
    game: Game,
    options: Options,
    deals: DealSpec,
    spec: str,
    seed: int,
    view: dict[str, Any],
) -> Any:
    """Play the deals by a policy or the solver, and return the new `MinariDataset`. `view` goes to `gym.make`."""
    dataset_id = dataset_id or f"{game.name}/{re.sub('[^A-Za-z0-9]+', '_', spec)}-v0"
    _check_dataset_id(dataset_id)
    batches = cut_into_batches(unique_deals(deals))
    policy, arena = load_player(game, options, spec, seed)
    stored = Batch(game, 1, **view, **arena.options)
    takes_its_steps = bool(policy and arena.batch_for(policy, 1).view(0).steps is stored.view(0).steps)
    if stored.reports_moves and not (policy and policy.batched and takes_its_steps):
        raise InputError(f"A dataset of menus needs a batched policy that picks from the menu, which {spec} is not.")
    mask_repeats = bool(policy and policy.mask_repeats and takes_its_steps)
    env = gym.make(_env_spec(game), arena.max_steps, mask_repeats=mask_repeats, **view, **arena.options)

    def games_of(batch: Array) -> list[Replay]:
        if policy is None:
            return solver_replays(game, arena.options, solve_each(game, arena.options, batch, budget_for(game, None)))
        replays = record_games(arena, policy, batch, opinions=stored.reports_moves)
        return [replay for replay in replays if _actions(replay) or replay.ended != RESIGNED]

    with progress_bar() as bar:
        return _write_dataset(dataset_id, env, map(games_of, bar.track(batches, description="exporting")), spec)


def export_study(dataset_id: str | None, folder: Path, view: dict[str, Any]) -> Any:
    """The same for the games that people played in a study. Their names stay behind."""
    study = Study.read(folder)
    dataset_id = dataset_id or f"{study.game.name}/people-v0"
    _check_dataset_id(dataset_id)
    if Batch(study.game, 1, **view, **study.options).reports_moves:
        raise InputError("People play single moves, so their games make no dataset of menus.")
    env = gym.make(_env_spec(study.game), study.max_steps, **view, **study.options)
    games = [[replay_in(record, person.folder) for record in person.records()] for person in study.people()]
    with_moves = [[replay for replay in replays if replay.actions] for replays in games]
    if not any(with_moves):
        raise InputError(f"Nobody has made a move in {folder}, so there is nothing to export.")
    return _write_dataset(dataset_id, env, with_moves, "people")


def _env_spec(game: Game) -> EnvSpec:
    """The dataset stores it. That of a described game holds the description, so it needs no file or registration."""
    if not game.description:
        return gym.spec(game.env_id)
    entry_point = f"{SolitaireEnv.__module__}:{SolitaireEnv.__name__}"
    return EnvSpec(game.env_id, entry_point, disable_env_checker=True, kwargs={"game": game.description})


def _check_dataset_id(dataset_id: str) -> None:
    minari = import_extra("minari", "minari")
    if not re.fullmatch(r"([\w-]{2,}/)*[\w-]+-v\d+", dataset_id):
        raise InputError(f"{dataset_id!r} is not a Minari dataset id, such as aces_up/heuristic-v0.")
    if minari.storage.get_dataset_path(dataset_id).exists():
        raise InputError(
            f"The dataset {dataset_id} already exists. Choose another id, or run: minari delete {dataset_id}"
        )


def _write_dataset(dataset_id: str, env: gym.Env[Any, Any], groups: Iterable[list[Replay]], player: str) -> Any:
    """Replay each game in `env`, which the dataset can recover. Each step's info holds its mask."""
    minari = import_extra("minari", "minari")
    dataset = None
    with _out_of_sight(minari, dataset_id):
        for group in filter(None, groups):
            for first in range(0, len(group), _WRITTEN_AT_ONCE):
                games = group[first : first + _WRITTEN_AT_ONCE]
                episodes = [minari.data_collector.EpisodeBuffer(**_episode(env, replay)) for replay in games]
                # h5py spends its time in finalisers, which drop a KeyboardInterrupt. Minari asks for an author.
                with interrupt_deferred() as interrupted, warnings.catch_warnings(action="ignore"):
                    if dataset is None:
                        about = {"algorithm_name": player, "description": f"Games played by {player}."}
                        dataset = minari.create_dataset_from_buffers(dataset_id, episodes, env, **about)
                    else:
                        dataset.update_dataset_from_buffer(episodes)
                if interrupted.is_set():
                    raise KeyboardInterrupt
        if dataset is None:
            fault = "The solver won none of" if player.lower() == SOLVER else f"{player} gave up at once in all of"
            raise InputError(f"{fault} these deals, so there is nothing to export.")
    namespace = dataset_id.rpartition("/")[0]
    if namespace and namespace not in minari.namespace.list_local_namespaces():
        minari.namespace.create_namespace(namespace)
    return minari.load_dataset(dataset_id)


@contextmanager
def _out_of_sight(minari: Any, dataset_id: str) -> Iterator[None]:
    """Have Minari build the dataset in a hidden folder, and move it into place whole. Half of one would load."""
    target = minari.storage.get_dataset_path(dataset_id)
    drafts = minari.storage.get_dataset_path(f".draft-{dataset_id.replace('/', '.')}")
    with exclusively(drafts), writing(target):
        shutil.rmtree(drafts, ignore_errors=True)  # what a killed export left
        try:
            with _datasets_in(drafts):
                yield
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(drafts / dataset_id, target)
        finally:
            shutil.rmtree(drafts, ignore_errors=True)


@contextmanager
def _datasets_in(folder: Path) -> Iterator[None]:
    """Minari takes its folder from the environment alone."""
    usual = os.environ.get(_FOLDER_VARIABLE)
    os.environ[_FOLDER_VARIABLE] = str(folder)
    try:
        yield
    finally:
        if usual is None:
            del os.environ[_FOLDER_VARIABLE]
        else:
            os.environ[_FOLDER_VARIABLE] = usual


def _actions(replay: Replay) -> list[int]:
    """The policy's own actions, if they were noted; else the single moves."""
    if replay.opinions:
        return [opinion.answer for opinion in replay.opinions if opinion.answer is not None]
    return replay.actions


def _episode(env: gym.Env[Any, Any], replay: Replay) -> dict[str, Any]:
    first, first_info = env.reset(options={"deal": replay.deal})
    actions = _actions(replay) or [0]  # a deal that is over at once still takes one step
    observations, rewards, terminations, truncations, infos = zip(*map(env.step, actions), strict=True)
    if not (terminations[-1] or truncations[-1]):  # the player stopped where this env goes on, as by resigning
        truncations = (*truncations[:-1], True)
    return {
        "options": {"deal": replay.deal},
        "observations": np.array([first, *observations]),
        "actions": np.array(actions),
        "rewards": list(rewards),
        "terminations": list(terminations),
        "truncations": list(truncations),
        "infos": {key: np.array([info[key] for info in (first_info, *infos)]) for key in first_info},
    }
