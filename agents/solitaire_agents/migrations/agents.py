"""Trained agents of earlier releases: the `agent.json` of a run, and what an SB3 model says of its training."""

from collections.abc import Mapping
from typing import Any

from solitaire_envs.core.deals import as_list, describe_deals, parse_deals
from solitaire_envs.core.errors import InputError
from solitaire_envs.registry import find_games, names_several


def current_agent(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The content of an `agent.json`."""
    recipe = stored["recipe"]
    agent = {**stored, "earlier": earlier_history(stored, had_init=recipe.get("init") is not None)}
    if not agent.get("validation_deals"):
        agent["validation_deals"] = _deals_of(recipe["validation_deals"])
    if "curve_games" not in agent:
        agent["curve_games"] = _validated_games(recipe)
    return agent


def earlier_history(stored: Mapping[str, Any], had_init: bool) -> dict[str, Any]:
    """What a run's first weights had learned, as `History.stored` has it; from `agent.json` or a checkpoint's header.

    Release 0.2.0 listed the games without their options, and 0.1.0 did not list them.
    """
    if "earlier" in stored:
        return stored["earlier"]
    games = stored.get("earlier_games", [])
    stage = [{"game": game, "options": None} for game in games]
    return {"stages": [stage] if stage else [], "is_whole": bool(games) or not had_init}


def _deals_of(spec: str) -> str | None:
    """Release 0.1.0 stored only the recipe's spec, which may name a file that is gone."""
    try:
        return describe_deals(parse_deals(as_list(spec)))
    except InputError:
        return None


def _validated_games(recipe: Mapping[str, Any]) -> list[str]:
    """Up to release 0.2.0, only the recipe's `validation_games` said on which games the curve was measured."""
    games = recipe["game"] if isinstance(recipe["game"], list) else [recipe["game"]]
    names = [game.rpartition(":")[2] if isinstance(game, str) else game["name"] for game in games]
    if len(names) == 1 or not recipe.get("validation_games"):
        return names
    chosen = []
    for word in map(str.strip, recipe["validation_games"].split(",")):
        chosen += [game.name for game in find_games(word)] if names_several(word) else [word]
    return list(dict.fromkeys(chosen))


def current_mark(mark: Mapping[str, Any]) -> dict[str, Any]:
    """The mark on a model's observation space. That of release 0.2.0 left out the options of several games."""
    if "rules" in mark:
        return dict(mark)
    options = mark["options"] if len(mark["games"]) == 1 else None
    rules = [{"game": game, "options": options} for game in mark["games"]]
    return {"rules": rules, "encoding": mark["encoding"], "mask_repeats": mark["mask_repeats"]}


def mark_in_attributes(model: Mapping[str, Any]) -> dict[str, Any] | None:
    """In release 0.1.0, `train` kept the same facts in an attribute of the model."""
    if not (facts := model.get("solitaire")):
        return None
    rules = [{"game": facts["game"].rpartition(":")[2], "options": facts["options"]}]
    return {"rules": rules, "encoding": facts.get("encoding"), "mask_repeats": facts.get("mask_repeats", False)}
