"""What a recipe names outside itself: lists of deals, and first weights. They are read once, where the user is."""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

from solitaire_agents.policies.bundled import general_evaluator, nearest_network
from solitaire_agents.policies.description import as_ranges, read_description
from solitaire_agents.policies.history import History, Training
from solitaire_agents.policies.trained import (
    GENERALIST,
    GENERALIST_FOLDER,
    are_finite,
    layout_of,
    read_training,
    read_weights,
    reads_alike,
)
from solitaire_agents.support import deal_ranges
from solitaire_agents.training.learner import Tensors
from solitaire_agents.training.settings.shared import Recipe
from solitaire_envs.core.deals import SUITES, parse_deals
from solitaire_envs.core.errors import InputError, brief
from solitaire_envs.core.user_code import real_path
from solitaire_envs.jit.compiling import Array

_SHAPING = ("encoding", "network", "width", "depth")


class DealsUsed(NamedTuple):
    """The listed deals that have had a hand in some weights, as ranges."""

    training: str | None = None
    validation: str | None = None

    @classmethod
    def of(cls, training: Training) -> "DealsUsed":
        return cls(training.deals, training.validation_deals)

    def joined(self, other: "DealsUsed") -> "DealsUsed":
        return DealsUsed(*map(deal_ranges.union, self, other))


@dataclass(frozen=True)
class FirstWeights:
    weights: Tensors
    recipe: dict[str, Any]
    used: DealsUsed
    history: History

    def check_fit(self, recipe: Recipe, fresh: Tensors) -> None:
        """`fresh` are the weights that the recipe would start from otherwise."""
        ours = recipe.model_dump()
        if layout_of(self.weights) == layout_of(fresh) and self.recipe.get("encoding") == ours.get("encoding"):
            if not are_finite(self.weights, fresh):
                raise InputError(f"The weights of init = {brief(recipe.init)} are not finite numbers.")
            return
        other = [f"{key} = {brief(self.recipe.get(key))}" for key in _SHAPING if self.recipe.get(key) != ours.get(key)]
        cause = f"It was trained with {', '.join(other)}." if other else "Its network has other layers."
        raise InputError(f"The weights of init = {brief(recipe.init)} do not fit this recipe. {cause}")


@dataclass(frozen=True)
class Inputs:
    deals: str | None
    """As ranges, in the order of training."""
    validation: Array
    first: FirstWeights | None

    def used(self) -> DealsUsed:
        used = DealsUsed(self.deals, as_ranges(self.validation))
        return used.joined(self.first.used) if self.first else used


def read_inputs(recipe: Recipe, has_begun: bool) -> Inputs:
    """A run that `has_begun` has weights of its own, so the folder that `init` names may be gone."""
    deals = None if recipe.deals is None else parse_deals(recipe.deals)
    validation = parse_deals(recipe.validation_deals)
    for key, numbers in ("deals", deals), ("validation_deals", validation):
        if numbers is not None and ((numbers >= SUITES["test"].start) & (numbers < SUITES["test"].stop)).any():
            warnings.warn(f"{key} includes test deals, so this run's test figures will flatter it.", stacklevel=3)
    first = None if recipe.init is None or has_begun else _read_first_weights(recipe, recipe.init)
    return Inputs(None if deals is None else as_ranges(deals), validation, first)


def _read_first_weights(recipe: Recipe, init: str) -> FirstWeights:
    game = recipe.games()[0]
    folder = GENERALIST_FOLDER if init.lower() == GENERALIST else real_path(init)
    if init.lower() == "pretrained":
        bundled = general_evaluator(game) if recipe.algorithm == "evolution" else nearest_network(game, recipe.options)
        if bundled is None:
            raise InputError(f"{game.title} has no bundled agent of algorithm = {recipe.algorithm!r} to start from.")
        folder = bundled
    training = read_training(folder)
    theirs = read_description(folder)["recipe"]
    for each in recipe.games():
        if not reads_alike(theirs, each):
            raise InputError(
                f"init = {brief(init)} was trained on {training.game}, and its weights mean nothing in {each.name}."
            )
    if theirs["algorithm"] != recipe.algorithm:
        raise InputError(
            f"init = {brief(init)} was trained with algorithm = {theirs['algorithm']!r}, so its weights do not fit "
            f"a recipe with algorithm = {recipe.algorithm!r}."
        )
    return FirstWeights(read_weights(folder, training), theirs, DealsUsed.of(training), training.history)
