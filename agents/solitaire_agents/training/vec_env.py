"""Many games as one native Stable-Baselines3 `VecEnv`."""

import functools
import secrets
import time
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from solitaire_envs.core.errors import InputError, one_of
from solitaire_envs.core.game import Game
from solitaire_envs.jit.chance import stream_of, substreams
from solitaire_envs.jit.compiling import Array
from solitaire_envs.registry import find_game, find_games, names_several
from solitaire_envs.render import Viewer
from solitaire_envs.runtime.batch import KEYWORDS, Batch, Step
from solitaire_envs.vector import SolitaireVectorEnv

_RENDER_MODES = SolitaireVectorEnv.metadata["render_modes"]
_METHODS = ("action_masks", "menu", "position", "action_name", "parse_action", "render", "set_deals", "set_positions")


class SolitaireVecEnv(VecEnv):
    """Resets in the same step, and reports episodes as SB3's `Monitor` does."""

    def __init__(
        self,
        game: Game | list[Game],
        n_envs: int,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self.batch = Batch(game, n_envs, max_episode_steps=max_episode_steps, capped=True, **options)
        self.render_mode = None if render_mode is None else one_of("render_mode", render_mode, _RENDER_MODES)
        self._attributes = [{key: options.get(key) for key in ("deals", "positions")} for _ in range(n_envs)]
        super().__init__(n_envs, self.batch.observation_space(), gym.spaces.Discrete(self.batch.n_actions))
        self.metadata = dict(SolitaireVectorEnv.metadata)
        self._returns, self._began = np.zeros(n_envs), time.time()
        self._next_seed: int | None = secrets.randbits(32)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Takes effect at the next reset. Env `i` gets a stream derived from `(seed, i)`."""
        self._next_seed = secrets.randbits(32) if seed is None else seed
        return [self._next_seed] * self.num_envs

    def reset(self) -> Array:
        if self._next_seed is not None:
            self.batch.seed(substreams(stream_of(self._next_seed), np.arange(self.num_envs)))
            self._next_seed = None
        self.batch.start(np.flatnonzero([not options for options in self._options]))
        for row, options in enumerate(self._options):
            if options:
                wanted = {one_of("reset option", name, ("deal", "position")): options[name] for name in options}
                self.batch.start(np.array([row]), **wanted)
        self._reset_options()
        shown = self.batch.show()
        self._returns[:], self._masks, self.reset_infos = 0, shown.masks, self._infos(shown)
        return self._marked(shown.observations)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        result = self.batch.step(self._actions)
        dones, infos = result.terminated | result.truncated, self._infos(result)
        self._returns += result.rewards
        self._masks = result.masks.copy()
        if len(rows := np.flatnonzero(dones)):
            lengths, seconds = self.batch.episodes["steps"], time.time() - self._began
            for row, observation in zip(rows.tolist(), result.observations[rows], strict=True):
                infos[row]["terminal_observation"] = observation
                infos[row]["TimeLimit.truncated"] = not result.terminated[row]
                infos[row]["episode"] = {"r": float(self._returns[row]), "l": int(lengths[row]), "t": seconds}
            self._returns[rows] = 0
            self.batch.start(rows)
            begun = self.batch.show(rows, into=result._replace(masks=self._masks))
            for row, info in zip(rows.tolist(), self._infos(begun, rows), strict=True):
                self.reset_infos[row] = info
        return self._marked(result.observations), result.rewards.astype(np.float32), dones, infos

    def _marked(self, observations: Array) -> Array:
        """With the space's own dtype, which states the rules. A saved model's last observations then state them too."""
        return observations.view(self.observation_space.dtype)

    def action_masks(self) -> Array:
        """bool, shape (n_envs, n_actions)."""
        self.batch.require_start()
        return self._masks.astype(np.bool_)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        rows = self._rows(indices)
        match method_name:
            case "action_masks":
                return list(self.action_masks()[rows])
            case "position":
                return [self.batch.position(row) for row in rows]
            case "action_name" | "parse_action":
                return [getattr(self.batch, method_name)(*args, **kwargs, row=row) for row in rows]
            case "menu":
                return [self.batch.menu_names(row) for row in rows]
            case "render":
                return self._rendered(self.render_mode, rows)
            case "set_deals" | "set_positions":
                (listed,) = *args, *kwargs.values()
                self.set_attr(method_name.removeprefix("set_"), listed, indices)
                return [None] * len(rows)
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The envs are rows of one batch, so they share every attribute but those that `set_attr` gave them."""
        rows = self._rows(indices).tolist()
        if attr_name in _METHODS:
            return [functools.partial(self._call_one, attr_name, row) for row in rows]
        owned = (self._attributes[row] for row in rows)
        return [own[attr_name] if attr_name in own else getattr(self, attr_name) for own in owned]

    def has_attr(self, attr_name: str) -> bool:
        return attr_name in _METHODS or super().has_attr(attr_name)  # MaskablePPO asks at every rollout

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """`deals` and `positions` take effect from each env's next episode on. No other option can change."""
        rows, given = np.unique(self._rows(indices)), {attr_name: value}
        if attr_name in ("deals", "positions"):
            (self.batch.set_deals if attr_name == "deals" else self.batch.set_positions)(value, rows)
            given = {"deals": None, "positions": None} | given
        elif attr_name in (*KEYWORDS, *_METHODS, *self.batch.options) or hasattr(self, attr_name):
            raise InputError(f"{attr_name} is fixed when the envs are made. Only deals and positions can change.")
        for row in rows:
            self._attributes[row] |= given

    def _rows(self, indices: VecEnvIndices) -> Array:
        rows = np.arange(self.num_envs)
        return rows if indices is None else rows[np.array(self._get_indices(indices), np.int64, ndmin=1)]

    def _call_one(self, method_name: str, row: int, *args: Any, **kwargs: Any) -> Any:
        return self.env_method(method_name, *args, indices=row, **kwargs)[0]

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [wrapper_class is Monitor] * len(self._rows(indices))

    def get_images(self) -> Sequence[Array]:
        return self._rendered("rgb_array", self._rows(None))

    def render(self, mode: str | None = None) -> Any:
        """One tiled picture; or with "ansi", the tables one below the other."""
        if self.render_mode == "ansi" and mode in (None, "ansi"):
            return "\n".join(self.env_method("render"))
        return super().render(mode)

    def _rendered(self, mode: str | None, rows: Array) -> list[Any]:
        self.batch.require_start()
        viewers = [Viewer(self.batch.view(row).game, self.batch.view(row).options, mode) for row in rows]
        return [viewer.render(self.batch.states(row)[0], None) for viewer, row in zip(viewers, rows, strict=True)]

    @property
    def games(self) -> list[str]:
        """Their names. With several games, `info["game"]` is an index into these."""
        return [game.name for game in self.batch.games]

    def close(self) -> None:
        pass

    def _infos(self, step: Step, rows: Array | slice = slice(None)) -> list[dict[str, Any]]:
        info = step.info(self.batch.is_mixed)
        columns = [info[key][rows].tolist() for key in ("deal", "is_success", "illegal_action", "cards_cleared")]
        infos = [
            {
                "action_mask": mask,
                "deal": deal,
                "is_success": won,
                "illegal_action": illegal,
                "cards_cleared": cleared,
                "TimeLimit.truncated": False,
            }
            for mask, deal, won, illegal, cleared in zip(step.masks[rows], *columns, strict=True)
        ]
        for key in info.keys() & {"moves", "game"}:
            for each, value in zip(infos, info[key][rows].tolist(), strict=True):
                each[key] = value
        return infos


def make_sb3_vec_env(game: Any, n_envs: int, seed: int | None = None, **options: Any) -> VecEnv:
    """`n_envs` games that step in one compiled call. `options` are those of `gym.make`.

    `game` may also be a list or a suite of described games, which are then played as in `Solitaire-v0`.
    """
    envs = SolitaireVecEnv(find_games(game) if names_several(game) else find_game(game), n_envs, **options)
    envs.seed(seed)
    return envs
