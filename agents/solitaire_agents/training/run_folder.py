"""A run folder. The checkpoint is its one source of truth; the other files are rewritten from it."""

import csv
import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from solitaire_agents.migrations.runs import current_config, current_header, current_tensors
from solitaire_agents.policies.description import DESCRIPTION, WEIGHTS
from solitaire_agents.policies.history import History
from solitaire_agents.policies.trained import games_in, read_training
from solitaire_agents.support.plots import learning_curves, to_png
from solitaire_agents.support.stored import (
    exclusively,
    fields_of,
    read_json,
    read_tensors,
    versions,
    write_json,
    write_tensors,
)
from solitaire_agents.training.inputs import DealsUsed
from solitaire_agents.training.learner import Tensors
from solitaire_agents.training.recipe import stored_recipe
from solitaire_agents.training.resuming import first_difference
from solitaire_agents.training.settings.shared import Recipe
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.files import write_atomically
from solitaire_envs.registry import find_game

CONFIG = "config.json"
CHECKPOINT = "checkpoint.safetensors"


@dataclass
class Checkpoint:
    run: str
    """The fingerprint that the run began with."""
    fingerprint: str
    """Another once the run has been extended, since its learning rate then took another course."""
    steps: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    metrics: list[dict[str, float]] = field(default_factory=list)
    """One row for each validation."""
    used: DealsUsed = field(default_factory=DealsUsed)
    weights: Tensors = field(default_factory=dict)
    extras: Tensors = field(default_factory=dict)
    best: Tensors = field(default_factory=dict)
    earlier: History = field(default_factory=History)
    """What the first weights had learned."""

    def best_row(self) -> dict[str, float]:
        """The latest of the validations with the highest win rate."""
        return max(reversed(self.metrics), key=lambda row: row["win_rate"])


def check_folder(folder: Path, recipe: Recipe, resume: bool) -> Recipe:
    """Refuse a folder that holds anything but this same run, or that one unless `resume`.

    Returns the recipe to train by: one that sets no step cap takes that of the run which it continues.
    """
    if resume and (folder / CONFIG).is_file() and getattr(recipe, "max_episode_steps", 0) is None:
        cap = getattr(_read_config(folder)[1], "max_episode_steps", None)
        recipe = recipe.model_copy(update={"max_episode_steps": cap})
    _check_same_run(folder, recipe, resume)
    return recipe


@contextmanager
def locked(folder: Path, recipe: Recipe, resume: bool) -> Iterator[None]:
    """Keep other processes out of the folder. It is checked under the lock, since one may have just finished there."""
    make_folder(folder)
    with exclusively(folder / CHECKPOINT):
        _check_same_run(folder, recipe, resume)
        yield


def _check_same_run(folder: Path, recipe: Recipe, resume: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder.")
    if not any(folder.glob("[!.]*")):
        return
    if not (folder / CONFIG).is_file():
        raise InputError(f"{folder} is not empty, and holds no run. Choose another folder with --out.")
    if not resume:
        raise InputError(f"{folder} already holds a run. Continue it with --resume, or choose another --out.")
    if difference := first_difference(_read_config(folder)[1], recipe):
        raise InputError(f"Cannot resume {folder}: it was started with {difference}.")


def _read_config(folder: Path) -> tuple[dict[str, Any], Recipe]:
    with fields_of(folder / CONFIG):
        stored = read_json(folder / CONFIG)
        try:
            config = current_config(stored, lambda settings: stored_recipe(settings).digest())
            recipe = stored_recipe(config["recipe"])
            games = games_in(config["recipe"])
            options = recipe.options if games[1:] else find_game(games[0]).resolve(recipe.options)
        except InputError as error:
            raise InputError(f"Cannot resume {folder / CONFIG}: {error}") from error
        config["extended_from"] = [int(steps) for steps in config.get("extended_from", [])]
        return config, recipe.model_copy(update={"options": options})


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error


def open_run(folder: Path, recipe: Recipe) -> Checkpoint:
    """The run's last checkpoint, or an empty one."""
    for draft in folder.glob(".draft-*"):  # left by a kill
        draft.unlink()
    if not (folder / CHECKPOINT).exists():
        if (folder / WEIGHTS).exists():
            raise InputError(f"Cannot resume {folder}: it has weights, but no {CHECKPOINT}.")
        run = recipe.fingerprint()
        write_json(folder / CONFIG, {"recipe": recipe.model_dump(), "run": run, "versions": versions()})
        return Checkpoint(run, run)
    config, stored = _read_config(folder)
    checkpoint = _read_checkpoint(folder, config["run"], recipe)
    if recipe.steps > stored.steps:
        config["extended_from"].append(stored.steps)
        write_json(folder / CONFIG, config | {"recipe": recipe.model_dump()})
    if lengths := config["extended_from"]:
        checkpoint.fingerprint = "+".join(map(str, [checkpoint.run, *lengths[1:], recipe.steps]))
    return checkpoint


def _read_checkpoint(folder: Path, run: str, recipe: Recipe) -> Checkpoint:
    tensors, header = read_tensors(folder / CHECKPOINT)

    def part(prefix: str) -> Tensors:
        return {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}

    with fields_of(folder / CHECKPOINT):
        if header["run"] != [run, recipe.seed]:
            raise InputError(f"{folder / CHECKPOINT} belongs to another run.")
        header = current_header(header, had_init=recipe.init is not None)
        tensors = current_tensors(tensors, header, lambda: _deals_of_agent(folder))
        return Checkpoint(
            run=run,
            fingerprint=run,
            steps=header["steps"],
            seconds=header["seconds"],
            cpu_seconds=header["cpu_seconds"],
            metrics=header["metrics"],
            used=DealsUsed(**{use: text.tobytes().decode() for use, text in part("deals/").items()}),
            weights=part("weights/"),
            extras=part("extras/"),
            best=part("best/"),
            earlier=History.from_stored(header["earlier"]),
        )


def _deals_of_agent(folder: Path) -> DealsUsed:
    return DealsUsed.of(read_training(folder)) if (folder / DESCRIPTION).exists() else DealsUsed()


def save_checkpoint(folder: Path, recipe: Recipe, checkpoint: Checkpoint) -> None:
    parts = {"weights": checkpoint.weights, "extras": checkpoint.extras, "best": checkpoint.best}
    # A long list of deals would not fit the header, which safetensors limits to 100 MB.
    lists = checkpoint.used._asdict()
    parts["deals"] = {use: np.frombuffer(ranges.encode(), np.uint8) for use, ranges in lists.items() if ranges}
    tensors = {f"{prefix}/{name}": value for prefix, part in parts.items() for name, value in part.items()}
    header = {key: getattr(checkpoint, key) for key in ("steps", "seconds", "cpu_seconds", "metrics")}
    header["earlier"] = checkpoint.earlier.stored()
    header["run"] = [checkpoint.run, recipe.seed]
    write_tensors(folder / CHECKPOINT, tensors, header)


def publish(folder: Path, recipe: Recipe, checkpoint: Checkpoint, heuristic: float | None) -> None:
    """Write the best weights, the metrics and the learning curve."""
    best, rows = checkpoint.best_row(), checkpoint.metrics
    curve = [(row["steps"], row["win_rate"]) for row in rows]
    write_tensors(folder / WEIGHTS, checkpoint.best, {"recipe": checkpoint.fingerprint})
    description = {
        "recipe": recipe.model_dump(),
        "earlier": checkpoint.earlier.stored(),
        "fingerprint": checkpoint.fingerprint,
        "steps": best["steps"],
        "seconds": round(checkpoint.seconds, 2),
        "cpu_seconds": round(checkpoint.cpu_seconds, 2),
        "deals": checkpoint.used.training,
        "validation_deals": checkpoint.used.validation,
        "validation_win_rate": best["win_rate"],
        "heuristic_win_rate": heuristic,
        "curve": curve,
        "curve_games": [game.name for game in recipe.validated_games()],
    }
    write_json(folder / DESCRIPTION, description, None)
    table = io.StringIO()
    writer = csv.DictWriter(table, {name: None for row in rows for name in row}, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(folder / "metrics.csv", table.getvalue())
    figure = learning_curves({f"seed {recipe.seed}": curve}, heuristic, recipe.validation_deals)
    write_atomically(folder / "learning_curve.png", to_png(figure))


def open_tensorboard(folder: Path, rows: list[dict[str, float]]) -> Any:
    """A writer whose log holds exactly these rows, whatever a killed run left behind."""
    from tensorboard.summary import Writer

    shutil.rmtree(folder / "tensorboard", ignore_errors=True)
    writer = Writer(str(folder / "tensorboard"))
    for row in rows:
        log_row(writer, row)
    return writer


def log_row(writer: Any, row: dict[str, float]) -> None:
    for name in row.keys() - {"steps"}:
        writer.add_scalar(name, row[name], int(row["steps"]))
    writer.flush()
