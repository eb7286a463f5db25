"""From what a user names, such as `search,nodes=5000` or an SB3 model, to a `Policy`."""

import copy
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from solitaire_agents.policies.baselines import RandomPolicy
from solitaire_agents.policies.built_in import built_in_policy
from solitaire_agents.policies.custom import CustomPolicy
from solitaire_agents.policies.fit import check_fit
from solitaire_agents.policies.imported import ImportedPolicy
from solitaire_agents.policies.llm import LanguageModelPolicy
from solitaire_agents.policies.policy import Policy, Request
from solitaire_agents.policies.specs import (
    BUILT_IN,
    IMPORTED,
    after_prefix,
    files_of,
    path_of,
    runs_in,
    split_search,
    split_settings,
)
from solitaire_agents.policies.trained import DESCRIPTION, load_trained, read_run
from solitaire_agents.support.settings import format_value
from solitaire_envs.core.errors import InputError, one_of, unknown
from solitaire_envs.core.game import Game
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Array
from solitaire_envs.registry import find_game


def load_policy(spec: Any, game: Any = None, options: Options | None = None, **settings: Any) -> Policy:
    """A policy from a spec (see docs/evaluation.md), an SB3 model or a callable.

    `settings` are those that a spec may end in, such as encoding, mask_repeats, sample and nodes. `game` and its
    rule `options` are needed only to call a built-in policy yourself: in an evaluation it follows the rules there.
    """
    game = None if game is None else find_game(game)
    rules = None if game is None else game.resolve(options or {})
    if isinstance(spec, str | os.PathLike):
        name = os.fspath(spec) + "".join(f",{key}={_as_typed(value)}" for key, value in settings.items())
        files = tuple(path.absolute() for path in files_of(name))  # before the user's code can change folder
        text, typed = split_settings(os.fspath(spec))
        policy = _load(Request(text, typed | settings, game, rules))
        policy.name = name
        policy.files = files
    elif isinstance(spec, Policy) and (request := spec.loaded_as) and _needs_loading_again(spec, game, rules):
        policy = _load(Request(request.spec, {**request.settings, **settings}, game, rules))
        policy.name = spec.name
        policy.files = spec.files
    else:
        policy = _from_object(spec, game, settings)
        _adjust(policy, settings)
    _check_manner(policy)
    if game is not None:
        check_fit(policy, game, rules or {})
    return policy


def _needs_loading_again(policy: Policy, game: Game | None, rules: Options | None) -> bool:
    assert policy.loaded_as is not None
    if game is None:
        return policy.is_built_in and policy.loaded_as.game is None
    return game is not policy.loaded_as.game or rules != policy.loaded_as.options


def _load(request: Request) -> Policy:
    is_built_in = request.spec.lower() in BUILT_IN
    policy: Policy
    if is_built_in and request.spec.lower() != "random" and request.game is None:
        policy = _awaiting_its_game(request.spec)
    else:
        settings = dict(request.settings)
        policy = _from_text(request.spec, request.game, request.options, settings)
        _adjust(policy, settings)
    policy.is_built_in = is_built_in
    if is_built_in:
        policy.loaded_as = request
    elif policy.game:  # a run that plans
        policy.loaded_as = replace(request, spec=str(path_of(request.spec).absolute()))
    return policy


def _awaiting_its_game(name: str) -> Policy:
    """A built-in policy that has been named without its game. `evaluate` supplies that."""

    def refuse(observations: Array, masks: Array) -> Any:
        raise InputError(f"To call it yourself, name the game: load_policy({name!r}, game='klondike').")

    return CustomPolicy(refuse)


def _adjust(policy: Policy, settings: dict[str, Any]) -> None:
    for key, value in settings.items():
        one_of(f"setting of {policy.name}", key.partition(".")[0], policy.adjustable())  # as in extra_body.top_k
        policy.adjust(key, value)
        if policy.loaded_as:
            policy.loaded_as = replace(policy.loaded_as, settings={**policy.loaded_as.settings, key: value})


def _as_typed(value: Any) -> str:
    if value is None or isinstance(value, str | int | float | os.PathLike):
        return format_value(value)
    return getattr(value, "__name__", type(value).__name__)


def _from_text(spec: str, game: Game | None, options: Options | None, settings: dict[str, Any]) -> Policy:
    """Takes out of `settings` those that loading itself uses up."""
    policy: Policy
    if (model := after_prefix("llm", spec)) is not None:
        return LanguageModelPolicy(model)
    run, searches_further = split_search(spec)
    if spec.lower() == "random":
        policy = RandomPolicy()
    elif spec.lower() in BUILT_IN:
        assert game is not None and options is not None
        policy = built_in_policy(spec.lower(), game, options)
    elif (model := after_prefix("sb3", spec)) is not None:
        from solitaire_agents.policies.neural import sb3

        policy = sb3.from_file(path_of(model), game, settings)
    elif run and os.path.isdir(folder := path_of(run)):  # noqa: PTH112
        if runs := runs_in(folder):
            raise InputError(f"{spec} holds {len(runs)} runs, and here one is needed, such as {runs[0]}.")
        network = {"network": settings.pop("network")} if "network" in settings else {}
        policy = load_trained(read_run(folder), game, options, further=searches_further, **network)
    elif imported := IMPORTED.fullmatch(spec):
        if imported["source"].lower().endswith(".py") and not os.path.isfile(path_of(imported["source"])):  # noqa: PTH113
            raise InputError(f"There is no file {imported['source']}.")
        policy = ImportedPolicy(imported["source"], imported["name"])
    else:
        raise _not_a_policy(spec)
    policy.name = spec
    return policy


def _not_a_policy(spec: str) -> InputError:
    path = path_of(spec)
    if os.path.isfile(path):  # noqa: PTH113
        return InputError(f"{spec} is a file. {_how_to_name(spec, path)}")
    if path.suffix or os.sep in spec:
        return InputError(f"There is no file or folder {spec}.")
    others = "a run folder, sb3:model.zip, file.py:name or llm:MODEL"
    return InputError(f"{unknown('policy', spec, BUILT_IN)} Or give {others}.")


def _how_to_name(spec: str, file: Path) -> str:
    if file.suffix.lower() == ".py":
        return f"Name the policy in it too, as in {spec}:policy."
    if file.with_name(DESCRIPTION).is_file():
        return f"Name its run folder, {file.parent}."
    if file.suffix.lower() == ".zip":
        return f"If it is an SB3 model that you trust, name it as sb3:{spec}."
    return "Load it in a Python file of your own, and name the policy there, as in mine.py:policy."


def _from_object(player: Any, game: Game | None, settings: dict[str, Any]) -> Policy:
    if isinstance(player, Policy):
        return copy.copy(player)
    if hasattr(player, "policy") and hasattr(player, "learn"):
        from solitaire_agents.policies.neural import sb3

        policy = sb3.from_model(player, game, settings)
        policy.name = type(player).__name__
        return policy
    return CustomPolicy(player)


def _check_manner(policy: Policy) -> None:
    if policy.batched and policy.reads_text:
        raise InputError(f"{policy.name} reads text, which comes one game at a time: it needs batched=false.")
    if policy.batched and policy.concurrency > 1:
        raise InputError(f"{policy.name} plays whole batches. concurrency is for a policy with batched=false.")
