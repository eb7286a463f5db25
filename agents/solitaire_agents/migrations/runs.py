"""Run folders of earlier releases: their recipes, checkpoints and fingerprints."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from solitaire_agents.migrations.agents import earlier_history
from solitaire_envs.jit.compiling import Array

_RENAMED = {"lessons": "demonstrations"}  # since release 0.1.0
_FIRST_CAP = 200  # of `ppo`, in release 0.1.0
_FIRST_OPTIONS = {
    "aces_up": ("fill_gaps", "forced_discards", "lone_moves", "open_stock"),
    "lucky_piles": ("auto_play", "take_back", "same_suit"),
    "lucky_thirteen": ("auto_play", "take_back"),
    "luckier_thirteen": ("auto_play", "take_back"),
    "golf": ("wrap", "open_stock"),
    "monte_carlo": ("open_stock",),
}


def current_recipe(stored: Mapping[str, Any]) -> dict[str, Any]:
    return {_RENAMED.get(key, key): value for key, value in stored.items()}


def current_config(stored: Mapping[str, Any], digest_of: Callable[[dict[str, Any]], str]) -> dict[str, Any]:
    """The content of a `config.json`. Release 0.1.0 stored no fingerprint there, but took the recipe's digest."""
    recipe = current_recipe(stored["recipe"])
    return {**stored, "recipe": recipe, "run": stored.get("run") or digest_of(recipe)}


def current_header(stored: Mapping[str, Any], had_init: bool) -> dict[str, Any]:
    """The header of a checkpoint."""
    return {"cpu_seconds": stored["seconds"], **stored, "earlier": earlier_history(stored, had_init)}


def current_tensors(
    stored: Mapping[str, Array], header: Mapping[str, Any], deals_of_agent: Callable[[], tuple[str | None, str | None]]
) -> dict[str, Array]:
    """The tensors of a checkpoint. Its lists of deals were once in its header, and before that only in `agent.json`."""
    if any(name.startswith("deals/") for name in stored):
        return dict(stored)
    training, validation = header.get("deals_used") or deals_of_agent()
    lists = {"deals/training": training, "deals/validation": validation}
    return {**stored, **{name: np.frombuffer(text.encode(), np.uint8) for name, text in lists.items() if text}}


# A recipe keeps the fingerprint that release 0.1.0 gave it, so that new seeds are grouped with stored ones.


def fingerprinted_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Under their first names."""
    first_names = {name: first for first, name in _RENAMED.items()}
    return {first_names.get(key, key): value for key, value in settings.items()}


def fingerprinted_options(game: str, options: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Those that differ from their defaults, and those that the game had from the first."""
    always = _FIRST_OPTIONS.get(game, ())
    return {name: value for name, value in options.items() if name in always or value != defaults[name]}


def fingerprinted_cap(cap: int) -> int | None:
    """The cap of `ppo` that is in force, unless it is the first default."""
    return None if cap == _FIRST_CAP else cap
