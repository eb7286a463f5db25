"""Reading a training recipe, from TOML or a dict."""

import inspect
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from solitaire_agents.policies.description import read_description
from solitaire_agents.policies.trained import GENERALIST, GENERALIST_FOLDER
from solitaire_agents.support.shipping import split_address
from solitaire_agents.training.settings.afterstate import AfterstateRecipe
from solitaire_agents.training.settings.evolution import EvolutionRecipe
from solitaire_agents.training.settings.ppo import PpoRecipe
from solitaire_agents.training.settings.shared import Recipe
from solitaire_envs.core.errors import InputError, brief, one_of, unknown
from solitaire_envs.core.files import read_text
from solitaire_envs.core.game import SHARED_ENCODINGS
from solitaire_envs.core.toml import parse_toml
from solitaire_envs.core.user_code import real_path
from solitaire_envs.registry import stored_form

ALGORITHMS: dict[str, type[Recipe]] = {"ppo": PpoRecipe, "afterstate": AfterstateRecipe, "evolution": EvolutionRecipe}


def bundled_recipes() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    folder = package / "configs" if (package / "configs").is_dir() else package.parents[1] / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def read_recipe(source: str | Path | Mapping[str, Any], overrides: Mapping[str, Any]) -> Recipe:
    """A recipe from a TOML file, a bundled one's name, or a dict. An override's key may be `options.name`."""
    try:
        settings = _lowered(source if isinstance(source, Mapping) else _read_toml(source))
        for key, value in _lowered(overrides).items():
            table, dot, name = key.partition(".")
            if dot and isinstance(settings.setdefault(table, {}), dict):
                settings[table][name] = value
            else:
                settings[key] = value
        if str(settings.get("init")).lower() == GENERALIST:
            generalist = read_description(GENERALIST_FOLDER)["recipe"]
            settings = {key: generalist[key] for key in ("encoding", "width", "depth")} | settings
        recipe = stored_recipe(settings)
        resolved = _resolved_games(recipe)
    except RecursionError:
        raise InputError("The recipe is nested too deeply: a recipe has settings, and one table of options.") from None
    if isinstance(recipe, PpoRecipe) and recipe.network is not None and not inspect.isclass(recipe.network):
        place, name = split_address("A network that is not given as a class", recipe.network)
        resolved["network"] = f"{real_path(place) if place.lower().endswith('.py') else place}:{name}"
    return recipe.model_copy(update=resolved)


def _resolved_games(recipe: Recipe) -> dict[str, Any]:
    """The settings `game` and `options` as a run stores them, which does not depend on any TOML file."""
    games = recipe.games()
    recipe.validated_games()  # refuses a game that is not among them
    every_rules = [game.resolve(recipe.options) for game in games]
    if len(games) == 1:
        return {"game": stored_form(games[0]), "options": every_rules[0]}
    if not isinstance(recipe, EvolutionRecipe) and getattr(recipe, "encoding", None) not in SHARED_ENCODINGS:
        raise InputError(
            'A recipe for several games needs algorithm = "evolution", or "ppo" with encoding = "menu" or "raw".'
        )
    return {"game": list(map(stored_form, games)), "options": {name: every_rules[0][name] for name in recipe.options}}


def stored_recipe(settings: Mapping[str, Any]) -> Recipe:
    """Check each setting by itself, and fill in the defaults. This imports nothing that the settings name."""
    settings = dict(settings)
    settings["algorithm"] = one_of("algorithm", str(settings.get("algorithm", "ppo")).lower(), ALGORITHMS)
    kind = ALGORITHMS[settings["algorithm"]]
    for key in settings.keys() - kind.model_fields.keys():
        raise unknown(f"{settings['algorithm']} setting", key, kind.model_fields)
    try:
        return kind(**settings)
    except ValidationError as error:
        fault = error.errors()[0]
        given = "" if fault["type"] == "missing" else f", not {brief(fault['input'])}"
        raise InputError(f"The setting {fault['loc'][0]}: {fault['msg']}{given}.") from None


def _read_toml(source: str | Path) -> dict[str, Any]:
    is_file = os.path.isfile(source)  # noqa: PTH113 (Path.is_file raises on a long name)
    path = Path(source) if is_file else bundled_recipes().get(str(source).lower().replace("-", "_"))
    if path is None:
        raise InputError(f"There is no file {source}. {unknown('recipe', str(source), bundled_recipes())}")
    text = read_text(path)
    try:
        return parse_toml(text)
    except ValueError as error:  # also that of a number with thousands of digits
        raise InputError(f"{path} is not valid TOML: {error}.") from error


def _lowered(settings: Mapping[str, Any]) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in settings.items():
        key = str(key).lower()
        if key in lowered:
            raise InputError(f"The setting {key} is given twice.")
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
        if isinstance(value, list | tuple):
            value = [os.fspath(each) if isinstance(each, os.PathLike) else each for each in value]
        lowered[key] = _lowered(value) if isinstance(value, Mapping) else value
    return lowered
