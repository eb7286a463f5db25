"""A user's own Stable-Baselines3 model as a policy."""

import copy
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import gymnasium as gym
import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.dqn.policies import DQNPolicy
from torch import Tensor

from solitaire_agents.migrations.agents import current_mark, mark_in_attributes
from solitaire_agents.policies.history import History, Training, label_of
from solitaire_agents.policies.neural.normalizing import Normalizer, normalizer_for
from solitaire_agents.policies.neural.scoring import NetworkScorer, torch_threads
from solitaire_agents.policies.policy import Policy
from solitaire_agents.policies.scoring import Scorer, ScoringPolicy
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import Game
from solitaire_envs.core.identity import MARK, mark_on
from solitaire_envs.jit.compiling import Array
from solitaire_envs.registry import GAMES
from solitaire_envs.runtime.views import view_of

Mark: TypeAlias = dict[str, Any]
"""What `solitaire_envs.core.identity.marked` writes."""


class _Sb3Scorer(NetworkScorer):
    """An actor's logits, or Q-values."""

    def __init__(self, module: Any, normalizer: Normalizer | None, counts_round: bool) -> None:
        """`counts_round` if it learned with `on_illegal="modulo"`."""
        super().__init__(module)
        self.normalizer = normalizer
        self.counts_round = counts_round

    def __call__(self, observations: Array, masks: Array) -> Array:
        scores = self.scores(observations, masks)
        return _best_for_each_row(scores, masks) if self.counts_round else scores

    def scores(self, observations: Array, masks: Array) -> Array:
        return super().__call__(observations, masks)

    def logits(self, observations: Tensor) -> Tensor:
        with _not_training(self.module):
            if isinstance(self.module, DQNPolicy):
                return self.module.q_net(self.as_in_training(observations))
            return self.module.get_distribution(self.as_in_training(observations)).distribution.logits

    def as_in_training(self, observations: Tensor) -> Tensor:
        return self.normalizer.apply(observations) if self.normalizer else observations

    def settings(self) -> dict[str, Any]:
        return {"normalize": True} if self.normalizer else {}


class _RecurrentScorer(_Sb3Scorer):
    """RecurrentPPO, with an LSTM state for each game."""

    has_memory = True
    memory: tuple[Tensor, Tensor]

    def begun(self, games: int) -> Scorer:
        lstm = self.module.lstm_actor
        blank = torch.zeros(lstm.num_layers, games, lstm.hidden_size, device=self.module.device)
        twin = copy.copy(self)
        twin.memory = blank, blank
        return twin

    def keep_rows(self, rows: Array) -> None:
        self.memory = self.memory[0][:, rows], self.memory[1][:, rows]

    def scores(self, observations: Array, masks: Array) -> Array:
        """Every row is scored, since the memory must see forced moves too."""
        module = self.module
        with torch.no_grad(), torch_threads(1), _not_training(module):
            seen = self.as_in_training(torch.as_tensor(observations, device=module.device))
            no_restarts = torch.zeros(len(seen), device=module.device)
            choices, self.memory = module.get_distribution(seen, self.memory, no_restarts)
        return choices.distribution.logits.cpu().numpy()


def _best_for_each_row(scores: Array, masks: Array) -> Array:
    """Of all the actions that stand for it."""
    games, actions = np.indices(scores.shape)
    rows = actions % masks.sum(axis=1, keepdims=True).clip(1)
    best = scores.copy()
    np.maximum.at(best, (games, rows), scores)
    return best


@contextmanager
def _not_training(module: Any) -> Iterator[None]:
    was_training = module.training
    module.set_training_mode(False)
    try:
        yield
    finally:
        module.set_training_mode(was_training)


def from_model(model: Any, game: Game | None, settings: dict[str, Any]) -> Policy:
    """A live model. Takes `normalize` out of `settings`."""
    envs = model.get_env()
    settings.setdefault("normalize", model.get_vec_normalize_env())
    is_open = envs is not None and not getattr(envs.unwrapped, "closed", False)
    spaces = envs.get_attr("observation_space") if is_open else []
    policy = _wrap(model.policy, vars(model), spaces, game, settings)
    if is_open and any(envs.env_is_wrapped(gym.ObservationWrapper)):
        policy.cautions = ("was trained behind a wrapper that changes observations, and plays here without it.",)
    return policy


def from_file(path: Path, game: Game | None, settings: dict[str, Any]) -> Policy:
    """Build only the policy, because `load` would also reseed NumPy and torch. SB3 unpickles the file."""
    if not path.is_file() and not Path(f"{path}.zip").is_file():
        raise InputError(f"There is no file {path}.")
    try:
        with warnings.catch_warnings(action="ignore"), torch.random.fork_rng(devices=[]):
            data, weights, _ = load_from_zip_file(path, device="cpu")
            assert data is not None
            spaces = data["observation_space"], data["action_space"]
            module = data["policy_class"](*spaces, lambda _: 0.0, **data["policy_kwargs"])
        module.load_state_dict(weights["policy"])
    except Exception as error:
        raise InputError(f"{path} is not a model that SB3 can load: {type(error).__name__}: {error}") from error
    return _wrap(module, data, [], game, settings)


def _wrap(module: Any, model: dict[str, Any], spaces: list[Any], game: Game | None, settings: dict[str, Any]) -> Policy:
    """`model` holds a model's attributes, and `spaces` are those of its envs, if it has any."""
    if not isinstance(module, MaskableActorCriticPolicy | ActorCriticPolicy | DQNPolicy):
        raise InputError(f"Cannot play a {type(module).__name__}. Wrap it in a function (observations, masks).")
    stages = _marks_by_stage(model, spaces)
    mark = stages[0][0] if stages else {}
    training = _training(stages, model.get("solitaire_history")) if stages else None
    if game is None and training:
        game = training.history.learned[0].game
    encoding = _encoding_of(module, game, settings.get("encoding") or mark.get("encoding"))
    normalizer = normalizer_for(model, settings.pop("normalize", None))
    if not mark and "mask_repeats" not in settings:
        raise InputError(
            "This model does not say how it was trained: it is from release 0.1.0, or saw its env through a wrapper. "
            "State its view, by mask_repeats=true or mask_repeats=false at the end of its spec or in load_policy. "
            "If it trained under other rules than the default ones, give those too, with --option."
        )
    scorer = _RecurrentScorer if isinstance(module, RecurrentActorCriticPolicy) else _Sb3Scorer
    counts_round = mark.get("counts_round", False) and not isinstance(module, MaskableActorCriticPolicy)
    policy = ScoringPolicy(scorer(module, normalizer, counts_round), encoding, mark.get("mask_repeats", False))
    policy.training = training
    return policy


def _marks_by_stage(model: dict[str, Any], spaces: list[Any]) -> list[list[Mark]]:
    """What our envs have stated to a model, the latest first: where it last learned, and where it was made.

    If nothing shows where it last learned, the envs that it has now stand beside the one that it was made with.
    """
    first = getattr(model["observation_space"], MARK, None) or mark_in_attributes(model)
    if first is None:
        return []
    present = [vars(space)[MARK] for space in {id(space): space for space in spaces}.values() if hasattr(space, MARK)]
    last = mark_on(model.get("_last_obs")) or mark_on(model.get("_last_original_obs"))
    if last is None:
        return [[current_mark(first), *map(current_mark, present)]]
    return [[last, *present], [current_mark(first)]]


def _training(stages: list[list[Mark]], of_its_run: dict[str, Any] | None) -> Training:
    """A model may have met other envs in between, so its history is never whole."""
    rules = [[each for mark in marks for each in mark["rules"]] for marks in stages]
    history = History.from_stored({"stages": rules, "is_whole": False})
    if of_its_run:
        history = history.after(History.from_stored(of_its_run))
    latest = history.stages[0]
    options = latest[0].options if all(each == latest[0] for each in latest) else None
    return Training(label_of(latest), options or {}, history=history)


def _fits(module: Any, game: Game, encoding: str) -> bool:
    if encoding not in game.encoding_names:
        return False
    view = view_of(game, game.options, encoding)
    same_shape = view.encoding.shape == module.observation_space.shape
    return same_shape and module.action_space == gym.spaces.Discrete(view.n_actions)


def _encoding_of(module: Any, game: Game | None, wanted: str | None) -> str:
    games = [game] if game else list(GAMES.values())
    if wanted and game:
        view_of(game, game.options, wanted)  # refuses a game that lacks it
    names = [wanted] if wanted else {name for each in games for name in each.encoding_names}
    fitting = {name for name in names if any(_fits(module, each, name) for each in games)}
    if not fitting:
        raise InputError(
            f"The model does not fit {f'the encoding {wanted!r}' if wanted else 'any encoding'} "
            f"of {game.title if game else 'any game'}: "
            f"it has observations of shape {module.observation_space.shape} and the actions {module.action_space}."
        )
    if len(fitting) > 1:
        raise InputError(f"The model fits the encodings {' and '.join(sorted(fitting))}. State one, as encoding=NAME.")
    return fitting.pop()
