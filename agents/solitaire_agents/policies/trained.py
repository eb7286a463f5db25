"""Trained agents on disk: a run folder, or one of the bundled agents, which are stored the same way."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from solitaire_agents.policies.description import DESCRIPTION, WEIGHTS, read_description
from solitaire_agents.policies.fit import has_same_tokens, looks_alike
from solitaire_agents.policies.history import History, Learned, Training, label_of
from solitaire_agents.policies.learned import learned_policy, learned_shapes
from solitaire_agents.policies.policy import Policy
from solitaire_agents.policies.tuned import tuned_policy, tuned_shapes
from solitaire_agents.support.errors import naming
from solitaire_agents.support.stored import fields_of, read_tensors
from solitaire_envs.core.deals import as_list
from solitaire_envs.core.errors import InputError, one_of
from solitaire_envs.core.game import Game
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Array
from solitaire_envs.registry import find_game

GENERALIST = "generalist"
GENERALIST_FOLDER = Path(__file__).with_name(GENERALIST)
_PLANNERS = {"afterstate": (learned_shapes, learned_policy), "evolution": (tuned_shapes, tuned_policy)}


def games_in(recipe: Mapping[str, Any]) -> list[Any]:
    """A stored recipe's games, as descriptions and names. A folder names a game, but never makes us import it."""
    games = recipe["game"] if isinstance(recipe["game"], list) else [recipe["game"]]
    return [game.rpartition(":")[2] if isinstance(game, str) else game for game in games]


def read_training(folder: Path) -> Training:
    description = read_description(folder)
    recipe = description["recipe"]
    latest = tuple(Learned(game, recipe["options"]) for game in games_in(recipe))
    history = History((latest,)).after(History.from_stored(description["earlier"]))
    return Training(
        game=label_of(latest),
        options=recipe["options"],
        recipe=description["fingerprint"],
        seed=recipe["seed"],
        deals=description.get("deals"),
        curve=tuple((steps, float(rate)) for steps, rate in description["curve"]),
        validation_deals=description["validation_deals"],
        curve_deals=as_list(recipe["validation_deals"]),
        heuristic_win_rate=description.get("heuristic_win_rate"),
        curve_games=tuple(description["curve_games"]),
        history=history,
    )


def reads_alike(recipe: Mapping[str, Any], game: Game) -> bool:
    """Whether the weights of a stored recipe mean in this game what they meant in their own."""
    learned_in = Learned(games_in(recipe)[0], None).game
    if recipe["algorithm"] == "ppo":
        return looks_alike(learned_in, game, recipe.get("encoding", "cards"))
    if recipe["algorithm"] == "evolution":
        return learned_in is not None and learned_in.rules is game.rules
    return has_same_tokens(learned_in, game)


def read_weights(folder: Path, training: Training) -> dict[str, Array]:
    weights, header = read_tensors(folder / WEIGHTS)
    if header.get("recipe") != training.recipe:
        raise InputError(f"{folder / WEIGHTS} was not trained by the recipe in {DESCRIPTION}.")
    return weights


def are_finite(weights: Mapping[str, Array], fresh: Mapping[str, Array]) -> bool:
    """Whether every number is finite, but for those that a `fresh` network has too, such as an attention mask."""
    return all((np.isfinite(array) | (array == fresh.get(name, 0))).all() for name, array in weights.items())


def layout_of(weights: Mapping[str, Array]) -> dict[str, tuple[tuple[int, ...], Any]]:
    """Weights fit a network if this is the same for both."""
    return {name: (array.shape, array.dtype) for name, array in weights.items()}


class StoredRun(NamedTuple):
    folder: Path
    training: Training
    recipe: dict[str, Any]
    weights: dict[str, Array]


def read_run(folder: Path) -> StoredRun:
    training = read_training(folder)
    return StoredRun(folder, training, read_description(folder)["recipe"], read_weights(folder, training))


def load_trained(
    run: StoredRun, wanted: Game | None, options: Options | None, network: Any = None, further: bool = False
) -> Policy:
    """A run's agent, playing the `wanted` game under `options` if they are given.

    `network` is the class, or its address, of a run that trained the user's own. A folder never makes us import one.
    With `further`, a planner searches as `pretrained+search` does.
    """
    folder, training, recipe, weights = run
    with _blaming(folder / DESCRIPTION):
        game = find_game(games_in(recipe)[0])
        if not isinstance(recipe["game"], list):
            training = replace(training, options=game.resolve(training.options))
        training.history.includes(game, training.options)  # a fault in any of its games shows here
        one_of("encoding", recipe.get("encoding", "cards"), game.encoding_names)
    if recipe.get("network") and network is None:
        raise InputError(
            f"{folder} trained a network of your own, and a run folder runs no code unasked. "
            f"If you trust that file, name it: {folder},network={recipe['network']}"
        )
    if network is not None and not recipe.get("network"):
        raise InputError(f"{folder} trained one of the built-in networks, so it takes no setting `network`.")
    if recipe["algorithm"] == "ppo":
        if further:
            raise InputError(
                f"{folder} was trained by PPO, and only a run of afterstate or evolution can guide a search."
            )
        policy = _load_network(folder, game, recipe, weights, network)
    else:
        shapes_of, planner_of = _PLANNERS[recipe["algorithm"]]
        rules: Options = game.resolve(training.options)
        if wanted is not None and options is not None and reads_alike(recipe, wanted):
            game, rules = wanted, options
        with _blaming(folder / DESCRIPTION):
            shapes = shapes_of(game, recipe)
        _check_fit(folder, weights, {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}, None)
        with _blaming(folder / DESCRIPTION):
            policy = planner_of(game, rules, recipe, weights, further)
    policy.training = training
    return policy


def _load_network(folder: Path, game: Game, recipe: dict[str, Any], weights: dict[str, Array], own: Any) -> Policy:
    import torch

    from solitaire_agents.policies.neural.networks import build_network, check_size, load_weights, weights_of
    from solitaire_agents.policies.neural.scoring import network_policy

    with _blaming(folder / DESCRIPTION):
        encoding, mask_repeats, width, depth = (recipe[key] for key in ("encoding", "mask_repeats", "width", "depth"))
        check_size(width, depth)
    with torch.random.fork_rng(devices=[]):  # loading must not disturb the user's random numbers
        network = build_network(game, encoding, width, depth, own)
    _check_fit(folder, weights, weights_of(network), own)
    load_weights(network, weights)
    return network_policy(network.eval(), encoding, mask_repeats)


def _check_fit(folder: Path, weights: dict[str, Array], fresh: Mapping[str, Array], own: Any) -> None:
    if not weights or layout_of(weights) != layout_of(fresh):
        network = f"that {DESCRIPTION} describes" if own is None else getattr(own, "__name__", own)
        raise InputError(f"{folder / WEIGHTS} does not hold the network {network}.")
    if not are_finite(weights, fresh):
        raise InputError(f"{folder / WEIGHTS} holds weights that are not finite numbers.")


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    with fields_of(path), naming(path):
        yield
