"""The training loop that every algorithm shares: advance, validate, save."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from solitaire_agents.playing.arena import Arena, play_batch
from solitaire_agents.policies.baselines import has_heuristic, heuristic_policy
from solitaire_agents.policies.history import History
from solitaire_agents.policies.policy import Policy
from solitaire_agents.policies.trained import are_finite, layout_of
from solitaire_agents.support.interrupts import interrupt_deferred
from solitaire_agents.support.progress import progress_bar
from solitaire_agents.support.stopwatch import timing
from solitaire_agents.training import run_folder
from solitaire_agents.training.afterstate import AfterstateLearner
from solitaire_agents.training.evolution import EvolutionLearner
from solitaire_agents.training.inputs import Inputs, read_inputs
from solitaire_agents.training.learner import Learner
from solitaire_agents.training.recipe import read_recipe
from solitaire_agents.training.settings.afterstate import AfterstateRecipe
from solitaire_agents.training.settings.evolution import EvolutionRecipe
from solitaire_agents.training.settings.ppo import PpoRecipe
from solitaire_agents.training.settings.shared import Recipe
from solitaire_envs.core.errors import InputError, brief
from solitaire_envs.jit.compiling import Array

Row: TypeAlias = dict[str, float]
Callback: TypeAlias = Callable[[Row], object]


def train(
    config: str | Path | Mapping[str, Any],
    out: str | Path | None = None,
    *,
    resume: bool = False,
    callbacks: Iterable[Callback] | Callback = (),
    **settings: Any,
) -> Path:
    """Train by a recipe (a TOML file, a bundled one's name, or a dict), and return the run folder.

    `settings`, such as `seed=1` or `steps=100_000`, override the recipe's. Each of the `callbacks` gets every new
    row of `metrics.csv` as a dict, once it is saved. Ctrl-C saves before it raises.
    """
    listeners = list(callbacks) if isinstance(callbacks, Iterable) else [callbacks]
    if not all(map(callable, listeners)):
        raise InputError(f"callbacks must be functions that take a row of metrics, not {brief(callbacks)}.")
    recipe = read_recipe(config, settings)
    folder = Path(out) if out else default_folder(config, recipe)
    run_recipe(recipe, folder, resume, listeners)
    return folder


def default_folder(config: str | Path | Mapping[str, Any], recipe: Recipe) -> Path:
    games = recipe.games()
    name = Path(config).stem if not isinstance(config, Mapping) else "games" if games[1:] else games[0].name
    return Path("runs", name, f"seed{recipe.seed}")


def run_recipe(recipe: Recipe, folder: Path, resume: bool, callbacks: Sequence[Callback] = ()) -> None:
    run_folder.check_folder(folder, recipe, resume)
    inputs = read_inputs(recipe, has_begun=(folder / run_folder.CHECKPOINT).exists())
    train_in(folder, recipe, inputs, resume, callbacks)


def train_in(
    folder: Path,
    recipe: Recipe,
    inputs: Inputs,
    resume: bool,
    callbacks: Sequence[Callback] = (),
    show_bar: bool = True,
) -> None:
    """Begin the run in a folder, or continue it if `resume`."""
    recipe = run_folder.check_folder(folder, recipe, resume)
    learner = _learner_for(recipe.model_copy(update={"deals": inputs.deals}))  # a bad recipe leaves no folder
    if inputs.first:
        inputs.first.check_fit(recipe, learner.weights())
    with run_folder.locked(folder, recipe, resume), interrupt_deferred() as interrupted:
        run = _Run(folder, recipe, inputs, learner)
        try:
            run.finish(callbacks, interrupted, show_bar)
        except FloatingPointError as error:
            kept = f"keeps the checkpoint of {run.steps_on_disk:,} steps" if run.steps_on_disk else "has no checkpoint"
            raise InputError(
                f"Training diverged after {run.saved.steps:,} steps: {error}. {folder} {kept}. "
                "Try a lower learning_rate."
            ) from error


class _Run:
    """A learner and its folder, from the last checkpoint on."""

    def __init__(self, folder: Path, recipe: Recipe, inputs: Inputs, learner: Learner) -> None:
        self.folder = folder
        self.recipe = recipe
        self.validation = inputs.validation
        self.learner = learner
        self.fresh_weights = learner.weights()
        games = recipe.validated_games()
        self.arenas = [Arena(game, game.resolve(recipe.options), game.step_cap(recipe.options)) for game in games]
        self.heuristic = None
        if all(has_heuristic(arena.game) for arena in self.arenas):
            heuristics = [heuristic_policy(arena.game, arena.options) for arena in self.arenas]
            self.heuristic = self._validate(heuristics)["win_rate"]
        self.saved = saved = run_folder.open_run(folder, recipe)
        self.steps_on_disk = saved.steps
        if saved.steps < recipe.steps:
            saved.used = saved.used.joined(inputs.used())
        if saved.steps:
            if layout_of(saved.weights) != layout_of(self.fresh_weights):
                raise InputError(f"Cannot resume {folder}: its checkpoint holds a network with other layers.")
            learner.resume(saved.weights, saved.extras, saved.steps)
            self._save()  # a kill may have come between the checkpoint and the files that follow from it
        elif inputs.first:
            learner.resume(inputs.first.weights, learner.extras(), 0)
            saved.earlier = inputs.first.history

    def _validate(self, policies: list[Policy]) -> Row:
        """The mean over the games, each played by its policy."""
        rows = [_validate(arena, policy, self.validation) for arena, policy in zip(self.arenas, policies, strict=True)]
        return _mean_of(rows)

    def finish(self, callbacks: Sequence[Callback], interrupted: threading.Event, show_bar: bool) -> None:
        saved, recipe, recent = self.saved, self.recipe, []
        with progress_bar(show_bar) as bar, closing(run_folder.open_tensorboard(self.folder, saved.metrics)) as board:
            task = bar.add_task("starting", total=recipe.steps)
            while saved.steps < recipe.steps:
                period = saved.steps * recipe.checkpoints // recipe.steps
                recent.append(self._advance())
                if saved.steps * recipe.checkpoints // recipe.steps > period:
                    row, recent = self._checkpoint(recent), []
                    run_folder.log_row(board, row)
                    for callback in callbacks:
                        callback(dict(row))
                    if bar.disable:
                        bar.console.out(f"{self.folder}: {saved.steps:,} steps, {self._status()}")
                bar.update(task, completed=saved.steps, description=self._status())
                if interrupted.is_set():
                    self._save()
                    raise KeyboardInterrupt(f"Saved at {saved.steps:,} steps in {self.folder}. Continue with --resume.")

    def _advance(self) -> Row:
        saved = self.saved
        with timing() as took:
            steps, metrics = self.learner.advance(saved.steps)
        saved.steps += steps
        saved.seconds += took.seconds
        saved.cpu_seconds += took.cpu_seconds
        if not are_finite(self.learner.weights(), self.fresh_weights):
            raise FloatingPointError("a weight is NaN or infinite")
        for name, value in metrics.items():
            if not np.isfinite(value):
                raise FloatingPointError(f"{name} is NaN or infinite")
        return metrics

    def _checkpoint(self, recent: list[Row]) -> Row:
        """Validate and save. The row has the means of the `recent` metrics."""
        saved = self.saved
        row = {"steps": saved.steps, "seconds": round(saved.seconds, 2)}
        row |= self._validate([self.learner.policy(arena.game) for arena in self.arenas])
        row |= _mean_of(recent)
        row["cpu_seconds"] = round(saved.cpu_seconds, 2)
        saved.metrics.append(row)
        if saved.best_row() is row:
            saved.best = self.learner.weights()
        self._save()
        return row

    def _save(self) -> None:
        saved = self.saved
        saved.weights, saved.extras = self.learner.weights(), self.learner.extras()
        run_folder.save_checkpoint(self.folder, self.recipe, saved)
        self.steps_on_disk = saved.steps
        if saved.metrics:
            run_folder.publish(self.folder, self.recipe, saved, self.heuristic)
            history = History.of(self.recipe.games(), self.recipe.options).after(saved.earlier)
            self.learner.export(saved.best, history, self.folder)

    def _status(self) -> str:
        status = f"{self.saved.steps / self.saved.seconds:,.0f} steps/s"
        if self.saved.metrics:
            status += f", validation {self.saved.metrics[-1]['win_rate']:.2%}"
        return status + ("" if self.heuristic is None else f" (heuristic {self.heuristic:.2%})")


def _mean_of(rows: list[Row]) -> Row:
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[-1]}


def _learner_for(recipe: Recipe) -> Learner:
    if isinstance(recipe, PpoRecipe):
        from solitaire_agents.training.ppo.learner import PpoLearner  # it imports torch

        return PpoLearner(recipe)
    if isinstance(recipe, EvolutionRecipe):
        return EvolutionLearner(recipe)
    assert isinstance(recipe, AfterstateRecipe)
    return AfterstateLearner(recipe)


def _validate(arena: Arena, policy: Policy, deals: Array) -> Row:
    parts = np.array_split(deals, -(-len(deals) // 2048))
    try:
        outcomes = np.concatenate([play_batch(arena, policy, part).outcomes for part in parts])
    except InputError as error:
        if isinstance(error.__cause__, FloatingPointError):  # finite weights can still overflow
            raise error.__cause__ from None
        raise
    return {"win_rate": float(outcomes["won"].mean()), "cards_cleared": float(outcomes["cards_cleared"].mean())}
