"""Games as a Minari dataset, for offline RL and imitation."""

import itertools
import math
import os
import re
import shutil
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gymnasium as gym

from solitaire_agents.playing.arena import Arena, cut_into_batches
from solitaire_agents.playing.records import replay_in
from solitaire_agents.playing.replay import SOLVER
from solitaire_agents.playing.studies import Study
from solitaire_agents.support.interrupts import interrupt_deferred
from solitaire_agents.support.progress import progress_bar
from solitaire_agents.support.stored import exclusively
from solitaire_agents.watching.episodes import Episode, EpisodeMaker, Player
from solitaire_agents.watching.players import load_player
from solitaire_envs.core.deals import FIRST_TRAINING_DEAL, DealSpec, unique_deals
from solitaire_envs.core.errors import InputError, import_extra
from solitaire_envs.core.files import writing
from solitaire_envs.core.options import Options
from solitaire_envs.registry import find_games

_USUAL_GAMES = 1000
_WRITTEN_AT_ONCE = 64  # games; Ctrl-C waits for them
_FOLDER_VARIABLE = "MINARI_DATASETS_PATH"


def export_games(
    dataset_id: str | None,
    named: str,
    options: Options,
    deals: DealSpec | None,
    spec: str,
    seed: int,
    view: dict[str, Any],
) -> Any:
    """Play the deals of each game that is named by a policy or the solver, and return the new `MinariDataset`.

    `view` goes to `gym.make`. With no `deals`, the games share the usual number of training deals.
    """
    games = find_games(named)
    dataset_id = dataset_id or f"{_as_word(named) if games[1:] else games[0].name}/{_as_word(spec)}-v0"
    _check_dataset_id(dataset_id)
    usual = range(FIRST_TRAINING_DEAL, FIRST_TRAINING_DEAL + math.ceil(_USUAL_GAMES / len(games)))
    batches = cut_into_batches(unique_deals(usual if deals is None else deals))
    players = [Player(*load_player(game, options, spec, seed)) for game in games]
    maker = EpisodeMaker(players, options, view)
    with progress_bar() as bar:
        jobs = bar.track(list(itertools.product(players, batches)), description="exporting")
        return _write_dataset(dataset_id, maker.env, itertools.starmap(maker.play, jobs), spec)


def export_study(dataset_id: str | None, folder: Path, view: dict[str, Any]) -> Any:
    """The same for the games that people played in a study. Their names stay behind."""
    study = Study.read(folder)
    dataset_id = dataset_id or f"{study.game.name}/people-v0"
    _check_dataset_id(dataset_id)
    maker = EpisodeMaker([Player(None, Arena(study.game, study.options, study.max_steps))], study.options, view)
    replays = [replay_in(record, person.folder) for person in study.people() for record in person.records()]
    with_moves = [replay for replay in replays if replay.actions]
    if not with_moves:
        raise InputError(f"Nobody has made a move in {folder}, so there is nothing to export.")
    return _write_dataset(dataset_id, maker.env, [filter(None, map(maker.repeat, with_moves))], "people")


def _as_word(spec: str) -> str:
    return re.sub("[^A-Za-z0-9]+", "_", spec)


def _check_dataset_id(dataset_id: str) -> None:
    minari = import_extra("minari", "minari")
    if not re.fullmatch(r"([\w-]{2,}/)*[\w-]+-v\d+", dataset_id):
        raise InputError(f"{dataset_id!r} is not a Minari dataset id, such as aces_up/heuristic-v0.")
    if minari.storage.get_dataset_path(dataset_id).exists():
        raise InputError(
            f"The dataset {dataset_id} already exists. Choose another id, or run: minari delete {dataset_id}"
        )


def _write_dataset(dataset_id: str, env: gym.Env[Any, Any], groups: Iterable[Iterator[Episode]], player: str) -> Any:
    """The dataset can recover `env`. Each step's info holds its mask."""
    minari = import_extra("minari", "minari")
    dataset = None
    with _out_of_sight(minari, dataset_id):
        for group in groups:
            while games := list(itertools.islice(group, _WRITTEN_AT_ONCE)):
                episodes = [minari.data_collector.EpisodeBuffer(**game) for game in games]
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
