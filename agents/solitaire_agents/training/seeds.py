"""One recipe over several seeds, on local cores or on Ray."""

import functools
import re
import shutil
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from solitaire_agents.support.parallel import as_finished
from solitaire_agents.support.shipping import UserCode, split_address
from solitaire_agents.training.inputs import Inputs, read_inputs
from solitaire_agents.training.loop import train_in
from solitaire_agents.training.run_folder import CHECKPOINT, check_folder, locked, make_folder
from solitaire_agents.training.settings.shared import Recipe
from solitaire_envs.core.errors import InputError, brief
from solitaire_envs.core.files import write_atomically
from solitaire_envs.core.user_code import real_path

MOST_SEEDS = 1000

Files = dict[str, bytes]
"""A run folder's content, by relative path."""


def parse_seeds(text: str) -> list[int]:
    seeds: list[int] = []
    for part in text.split(","):
        span = re.fullmatch(r"\s*(\d{1,9})(?:-(\d{1,9}))?\s*", part)
        numbers = range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0)
        if not 1 <= len(numbers) <= MOST_SEEDS - len(seeds):
            raise InputError(f"--seeds takes up to {MOST_SEEDS} seeds, such as 0-4 or 1,5,7; not {brief(text)}.")
        seeds += numbers
    return list(dict.fromkeys(seeds))


def train_seeds(
    recipe: Recipe, seeds: list[int], parent: Path, resume: bool, workers: int, ray: str | None
) -> list[Path]:
    """Train into `parent/seedN` for each seed."""
    folders = {seed: real_path(parent) / f"seed{seed}" for seed in seeds}
    for seed, folder in folders.items():
        check_folder(folder, recipe.model_copy(update={"seed": seed}), resume)
    inputs = read_inputs(recipe, has_begun=all((folder / CHECKPOINT).exists() for folder in folders.values()))
    code = _code_of(recipe)
    make_folder(parent)
    work = functools.partial(_train_job, code, recipe, inputs, resume, real_path(parent).stat().st_ino, workers == 1)
    jobs = ((seed, folder, _files_in(folder) if ray else {}) for seed, folder in folders.items())
    with closing(as_finished(work, jobs, workers, ray, patient=True)) as finished:
        for index, files in finished:
            if files:
                folder = folders[seeds[index]]
                checked = check_folder(folder, recipe.model_copy(update={"seed": seeds[index]}), resume)
                with locked(folder, checked, resume):
                    shutil.rmtree(folder / "tensorboard", ignore_errors=True)  # the new log holds every row
                    _write_files(folder, files)
    return [parent / folder.name for folder in folders.values()]


def _code_of(recipe: Recipe) -> list[Any]:
    """What the recipe only names. A worker that unpacks these has imported the user's files."""
    network = getattr(recipe, "network", None)
    sources = [split_address("A network", network)[0]] if isinstance(network, str) else []
    return [*recipe.games(), *map(UserCode, sources)]


def _train_job(
    code: list[Any],
    recipe: Recipe,
    inputs: Inputs,
    resume: bool,
    parent_inode: int,
    show_bar: bool,
    job: tuple[int, Path, Files],
) -> Files:
    """A worker that sees the caller's very folder trains in place. Any other sends the finished run back."""
    seed, folder, so_far = job
    recipe = recipe.model_copy(update={"seed": seed})
    if folder.parent.is_dir() and folder.parent.stat().st_ino == parent_inode:
        train_in(folder, recipe, inputs, resume, show_bar=show_bar)
        return {}
    with tempfile.TemporaryDirectory() as elsewhere:
        _write_files(Path(elsewhere), so_far)
        train_in(Path(elsewhere), recipe, inputs, resume, show_bar=False)
        return _files_in(Path(elsewhere))


def _files_in(folder: Path) -> Files:
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def _write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, content)
