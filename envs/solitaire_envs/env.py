"""One game as a Gymnasium env."""

import contextlib
import enum
import operator
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from solitaire_envs.core.deals import DealSpec
from solitaire_envs.core.errors import one_of
from solitaire_envs.core.layout import Position
from solitaire_envs.jit.chance import stream_of
from solitaire_envs.jit.compiling import Array, record_type, records
from solitaire_envs.jit.moves import NO_MOVE
from solitaire_envs.registry import GameSpec, find_game, find_games
from solitaire_envs.render import RENDER_FPS, RENDER_MODES, Viewer
from solitaire_envs.runtime import engine
from solitaire_envs.runtime.batch import MODULO, Batch
from solitaire_envs.runtime.seeding import Seeding
from solitaire_envs.runtime.starts import GIVEN_POSITION


class _Answer(enum.Enum):
    NO_ACTION = enum.auto()


NO_ACTION: Any = _Answer.NO_ACTION
"""An action that is never legal. It stands for a text player's reply that names no move."""


class SolitaireEnv(gym.Env[Array, int]):
    """Made by `gym.make("solitaire_envs:AcesUp-v0", ...)`. docs/envs.md describes the options."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(self, game: GameSpec, render_mode: str | None = None, **options: Any) -> None:
        self._open(Batch(find_game(game), 1, **options), render_mode)

    def _open(self, batch: Batch, render_mode: str | None) -> None:
        self.batch = batch
        self._viewers = [Viewer(view.game, view.options, render_mode) for view in batch.views]
        self.render_mode = render_mode
        self.observation_space = batch.observation_space()
        self.action_space = gym.spaces.Discrete(batch.n_actions)  # type: ignore[assignment]
        self._n_actions = batch.n_actions
        self._needs_care = batch.on_illegal in ("raise", MODULO) or batch.seen.size > 0
        self._deal = np.int64(GIVEN_POSITION)
        self._seeding = Seeding()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Start the next deal, or `options={"deal": 42}`, or `options={"position": ...}`."""
        super().reset(seed=seed)
        for name in options or ():
            one_of("reset option", name, ("deal", "position"))
        if (stream := self._seeding.new_stream(self)) is not None:
            self.batch.seed(stream)
        self.batch.start(None, **{name: [value] for name, value in (options or {}).items() if value is not None})
        shown = self.batch.show()
        info = {key: values[0] if key == "action_mask" else values.item() for key, values in shown.info().items()}
        self._deal = info["deal"] = np.int64(info["deal"])
        if self.render_mode == "human":
            self.render()
        return shown.observations[0], info

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        batch = self.batch
        if not (isinstance(action, (int, np.integer)) and 0 <= action < self._n_actions and batch.started):
            batch.require_start()
            action = NO_MOVE if action is NO_ACTION else batch.views[0].check_action(_plain(action))
        action = int(action)
        if self._needs_care:
            batch.make_room(batch.episodes["steps"].item())
            if batch.on_illegal == "raise" and action != NO_MOVE:
                batch.refuse_illegal(np.array([action]))
            elif batch.on_illegal == MODULO and action != NO_MOVE:
                action = batch.counted_round(np.array([action])).item()
        observation = np.empty(batch.encoding.shape, batch.encoding.dtype)
        mask = np.empty(self._n_actions, np.int8)
        reward, terminated, won, illegal, cleared = batch.drivers.step_one(
            batch.episodes, batch.setups, batch.seen, action, observation, mask
        )
        if illegal:
            batch.warn_of_illegal()
        if self.render_mode == "human":
            self.render()
        info = {
            "action_mask": mask,
            "deal": self._deal,
            "is_success": won,
            "illegal_action": illegal,
            "cards_cleared": cleared,
        }
        if batch.reports_moves:
            info["moves"] = batch.last_move_counts.item()
        return observation, reward, terminated, False, info

    def action_masks(self) -> Array:
        """Which actions are legal: bool, shape (n_actions,)."""
        return self.batch.show().masks[0].view(np.bool_)

    def menu(self) -> list[list[str]]:
        """With `encoding="menu"`: for each row in use, its single moves up to the first card that turns up."""
        return self.batch.menu_names(0)

    def position(self) -> Position:
        """The table as plain JSON data, hidden cards included."""
        return self.batch.position(0)

    def set_deals(self, deals: DealSpec | None) -> None:
        """Go through these deals from the next episode on. None goes back to training deals."""
        self.batch.set_deals(deals)

    def set_positions(self, positions: Sequence[Position] | None) -> None:
        """Go through these positions from the next episode on."""
        self.batch.set_positions(positions)

    def action_name(self, action: int) -> str:
        """An action in the notation, such as "t0>x". For a row of the menu or the raw view, its moves as it stands."""
        return self.batch.action_name(_plain(action))

    def parse_action(self, name: str) -> int:
        """The action that a name such as "deal" stands for."""
        return self.batch.parse_action(name)

    def resample_hidden(self, seed: int) -> None:
        """Reorder the hidden cards, whatever their order was. Search calls this on a `deepcopy`."""
        self.batch.require_start()
        rngs = records(1, record_type(stream=np.int64))
        rngs["stream"] = stream_of(seed, "hidden cards")
        engine.resampler(self.batch.view(0).steps)(self.batch.episodes, rngs)
        self._deal = np.int64(GIVEN_POSITION)

    def render(self) -> Any:
        """The table, in the env's `render_mode`."""
        self.batch.require_start()
        return self._viewer().render(self.batch.states(0)[0], self._marked_action())

    def close(self) -> None:
        for viewer in self._viewers:
            viewer.close()

    def _repr_png_(self) -> bytes | None:
        """Notebooks show the table."""
        if not self.batch.started:
            return None
        return self._viewer().png(self.batch.states(0)[0], self._marked_action())

    def _viewer(self) -> Viewer:
        return self._viewers[self.batch.episodes["game"][0]]

    def _marked_action(self) -> int | None:
        moves = self.batch.last_moves(0)
        return moves[-1] if moves else None


class MixedEnv(SolitaireEnv):
    """Made by `gym.make("solitaire_envs:Solitaire-v0", games=...)`. Each episode plays one of `games`."""

    def __init__(self, games: Any = "seen", render_mode: str | None = None, **options: Any) -> None:
        self._open(Batch(find_games(games), 1, capped=True, **options), render_mode)
        self.games = [game.name for game in self.batch.games]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Draw a game, and start it. `info["game"]` is its index in `games`."""
        observation, info = super().reset(seed=seed, options=options)
        return observation, info | {"game": self.batch.episodes["game"].item()}

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """An episode is truncated at its own game's step cap."""
        observation, reward, terminated, _, info = super().step(action)
        episode = self.batch.episodes[0]
        return observation, reward, terminated, bool(episode.truncated), info | {"game": int(episode.game)}


def _plain(action: Any) -> Any:
    """A whole number that a tensor holds, as an int."""
    with contextlib.suppress(TypeError):
        return operator.index(action)
    return action
