"""Whether a recipe continues a stored run."""

from collections.abc import Iterator
from typing import Any

from solitaire_agents.policies.history import Learned
from solitaire_agents.policies.trained import games_in
from solitaire_agents.training.settings.shared import MAY_CHANGE_ON_RESUME, Recipe
from solitaire_envs.core.errors import brief
from solitaire_envs.core.identity import identity_of
from solitaire_envs.core.options import Options


def first_difference(stored: Recipe, given: Recipe) -> str | None:
    """What forbids it, in words that continue "It was started with"."""
    return next(_other_games(stored, given), None) or next(_other_settings(stored, given), None)


def _other_games(stored: Recipe, given: Recipe) -> Iterator[str]:
    """A game may have been renamed, or have gained an option. Its rules must be the same."""
    then, now = _games_of(stored), _games_of(given)
    if len(then) != len(now):
        yield f"a list of games of length {len(then):,}, not {len(now):,}"
        return
    for before, after in zip(then, now, strict=True):
        if before.game and before.game is after.game:
            yield from _other_options(before.game.resolve(stored.options), before.game.resolve(given.options))
        elif _rules_of(before) != _rules_of(after):
            has_same_name = before.name == after.name
            yield f"other rules for {before.name}" if has_same_name else f"game = {before.name!r}, not {after.name!r}"


def _games_of(recipe: Recipe) -> list[Learned]:
    return [Learned(game, recipe.options) for game in games_in({"game": recipe.game})]


def _rules_of(learned: Learned) -> object:
    """A run folder makes us import nothing, so a user's code that is not registered goes by its name."""
    return identity_of(learned.game, learned.options) if learned.game else learned


def _other_options(then: Options, now: Options) -> Iterator[str]:
    return (f"options.{name} = {then[name]}, not {now[name]}" for name in then if then[name] != now[name])


def _other_settings(stored: Recipe, given: Recipe) -> Iterator[str]:
    then = _comparable(stored)
    for key, value in _comparable(given).items():
        if key == "steps" and then[key] > value:
            yield f"steps = {then[key]}, not {value}. A run can grow, but not shrink"
        elif key != "steps" and then[key] != value:
            yield f"{key} = {brief(then[key])}, not {brief(value)}"


def _comparable(recipe: Recipe) -> dict[str, Any]:
    """The settings that must stay, with `algorithm` first. A user's file may have moved."""
    settings = recipe.model_dump(exclude={"game", "options", *MAY_CHANGE_ON_RESUME})
    if settings.get("network"):
        settings["network"] = settings["network"].rpartition(":")[2]
    for key in "deals", "validation_deals":
        if isinstance(settings[key], str):
            settings[key] = settings[key].replace(", ", ",")
    return settings
