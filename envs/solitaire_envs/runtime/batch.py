"""`Batch`: games in progress. It owns the engine's arrays, and lets only checked input reach them."""

import os
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from solitaire_envs.core.deals import DealSpec, check_deal, parse_deals
from solitaire_envs.core.errors import InputError, brief, flag, one_of, whole_number
from solitaire_envs.core.game import MENU, SHARED_ENCODINGS, Game
from solitaire_envs.core.identity import marked
from solitaire_envs.core.layout import Position
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Array, records
from solitaire_envs.jit.seen import copy_histories, histories, room_in
from solitaire_envs.runtime import engine
from solitaire_envs.runtime.engine import CLEARED, DEAL, GAME, ILLEGAL, MOVES, NO_CAP, TERMINATED, TRUNCATED, WON
from solitaire_envs.runtime.starts import GIVEN_POSITION, NEXT_DEAL, checked_states, follow
from solitaire_envs.runtime.views import View, view_of

KEYWORDS = (
    "encoding",
    "mask_repeats",
    "reward",
    "on_illegal",
    "deals",
    "positions",
    "shuffle_deals",
    "max_episode_steps",
    "render_mode",
)
MODULO = "modulo"
"""The `on_illegal` under which an action counts round the rows in use."""
MOST_ENVS = 2**22
MOST_THREADS = 256


class Step(NamedTuple):
    """What a batch shows after a step or a reset. Each array has one entry for each game."""

    observations: Array
    masks: Array
    rewards: Array
    flags: Array
    numbers: Array

    @property
    def terminated(self) -> Array:
        return self.flags[TERMINATED]

    @property
    def truncated(self) -> Array:
        return self.flags[TRUNCATED]

    def info(self, with_game: bool = False) -> dict[str, Any]:
        info = {
            "action_mask": self.masks,
            "deal": self.numbers[DEAL],
            "is_success": self.flags[WON],
            "illegal_action": self.flags[ILLEGAL],
            "cards_cleared": self.numbers[CLEARED],
        }
        if len(self.numbers) > MOVES:
            info["moves"] = self.numbers[MOVES]
        if with_game:
            info["game"] = self.numbers[GAME]
        return info


class Batch:
    """`size` episodes of one game; or, in a shared encoding, of a list of games. docs/envs.md describes the keywords.

    With `capped`, no `max_episode_steps` means each game's own cap. Without, it means none. `max_moves` is a cap
    in their place that counts single moves and illegal actions. A step that would pass it stops there.
    """

    def __init__(
        self,
        game: Game | Sequence[Game],
        size: int,
        *,
        encoding: str | None = None,
        mask_repeats: bool | None = None,
        reward: str = "win",
        on_illegal: str = "ignore",
        deals: DealSpec | None = None,
        positions: Sequence[Position] | None = None,
        shuffle_deals: bool = False,
        max_episode_steps: int | None = None,
        capped: bool = False,
        max_moves: int | None = None,
        auto_reset: bool = False,
        threads: int = 1,
        **options: Any,
    ) -> None:
        self.is_mixed = not isinstance(game, Game)
        self.games = [game] if isinstance(game, Game) else list(game)
        if self.is_mixed and encoding not in (None, *SHARED_ENCODINGS):
            raise InputError(f"Several games share only the encoding 'menu' or 'raw', not {brief(encoding)}.")
        self.encoding_name = (MENU if self.is_mixed else "features") if encoding is None else encoding
        families = tuple(sorted({each.family for each in self.games if each.family})) if self.is_mixed else ()
        self.views = [view_of(each, self._resolved(each, options), self.encoding_name, families) for each in self.games]
        self.game = self.games[0]
        self.options = self.views[0].options
        self.n_actions = self.views[0].n_actions
        steps = self.views[0].steps
        self.reports_moves = steps.are_listed
        """Whether actions are rows of a list, and so `info` says how many single moves a step made."""
        self.mask_repeats = self.encoding_name == MENU if mask_repeats is None else flag("mask_repeats", mask_repeats)
        self.on_illegal = one_of("on_illegal", on_illegal, ("ignore", "terminate", "raise", MODULO))
        if on_illegal == MODULO and not steps.are_listed:
            raise InputError(
                f"on_illegal='{MODULO}' needs the encoding 'menu' or 'raw', whose legal actions come first; "
                f"not {self.encoding_name!r}."
            )
        self.episodes = records(_up_to(MOST_ENVS, "The number of envs", size), engine.episode_type(steps))
        self.episodes["state"] = self.views[0].blank()
        self.seen = histories(size, 30) if self.mask_repeats else np.zeros((size, 0), np.int64)
        self.threads = min(_up_to(MOST_THREADS, "threads", threads), size)

        pays_progress = one_of("reward", reward, ("win", "progress")) == "progress"
        self.setups = setups = records(len(self.views), engine.setup_type(steps))
        setups["blank"] = [view.blank()[0] for view in self.views]
        setups["max_steps"] = [max_moves or _cap(view, max_episode_steps, capped) for view in self.views]
        setups["progress_reward"] = [pays_progress / view.full_progress for view in self.views]
        setups["mask_repeats"] = self.mask_repeats
        setups["shuffle_deals"] = flag("shuffle_deals", shuffle_deals)
        setups["illegal_ends"] = on_illegal == "terminate"
        setups["auto_reset"] = auto_reset
        setups["caps_moves"] = max_moves is not None

        self.deals = np.empty(0, np.int64)
        self.positions = records(0, steps.state)
        if deals is not None and positions is not None:
            raise InputError("Give either deals or positions, not both.")
        if deals is not None:
            self.set_deals(deals)
        if positions is not None:
            self.set_positions(positions)
        self.started = False
        self.warn_illegal = True
        """Whether the next illegal action that is ignored brings a warning."""
        self._bind()

    def _resolved(self, game: Game, options: Options) -> Options:
        try:
            for name in options:
                if name not in game.options:
                    one_of(f"option of {game.title}", name, [*game.options, *KEYWORDS])
            return game.resolve(options)
        except InputError as error:
            raise InputError(f"{game.name}: {error}" if len(self.games) > 1 else str(error)) from None

    def _bind(self) -> None:
        self.encoding = self.views[0].encoding
        self.drivers = engine.drivers(self.views[0].steps, self.encoding.write)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("encoding", "drivers")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._bind()

    def __len__(self) -> int:
        return len(self.episodes)

    def observation_space(self) -> gym.spaces.Box:
        """Of one env. It states the games, their options and the view."""
        played = [(view.game, view.options) for view in self.views]
        view = {"encoding": self.encoding_name, "mask_repeats": self.mask_repeats}
        return marked(self.encoding.space(), played, view | {"counts_round": self.on_illegal == MODULO})

    def view(self, row: int) -> View:
        """The game that an env is playing."""
        return self.views[self.episodes["game"][row]]

    def _only_view(self) -> View:
        if len(self.views) > 1:
            raise InputError("A position belongs to one game, so an env of several games cannot start from one.")
        return self.views[0]

    def seed(self, streams: Array | int, rows: Array | slice = slice(None)) -> None:
        """Restart the sequence of deals of these games."""
        self.episodes["stream"][rows] = streams
        self.episodes["cursor"][rows] = self.episodes["listing"]["turn"][rows]

    def set_deals(self, deals: DealSpec | None, rows: Array | None = None) -> None:
        """Let these games share a list of deals from their next episode on. None means training deals."""
        numbers = self.deals[:0] if deals is None else parse_deals(deals)
        self.deals = follow(self.episodes, self._or_all(rows), self.deals, numbers)

    def set_positions(self, positions: Sequence[Position] | None, rows: Array | None = None) -> None:
        """The same for a list of positions."""
        states = self.positions[:0] if positions is None else checked_states(self._only_view(), positions)
        self.positions = follow(self.episodes, self._or_all(rows), self.positions, states)

    def _or_all(self, rows: Array | None) -> Array:
        return np.arange(len(self)) if rows is None else rows

    def start(self, rows: Array | None = None, deal: Any = None, position: Any = None) -> None:
        """Begin new games. `deal` or `position` is one value, or one for each game of the batch."""
        rows = self._or_all(rows)
        wanted = np.full(len(rows), NEXT_DEAL)
        if deal is not None and position is not None:
            raise InputError("Give either a deal or a position, not both.")
        if position is not None:
            positions = self._for_each(position, rows, "position")
            states = np.concatenate([self._only_view().state_of(each) for each in positions])
            self.episodes["state"][rows], wanted[:] = states, GIVEN_POSITION
        elif isinstance(deal, np.ndarray) and deal.shape == (len(self),):
            wanted[:] = parse_deals(deal)[rows]
        elif deal is not None:
            wanted[:] = [check_deal(each) for each in self._for_each(deal, rows, "deal")]
        self._begin(rows, wanted)

    def start_from(self, states: Array) -> None:
        """Begin every game at a state that the rules themselves made."""
        self.episodes["state"] = states
        self._begin(np.arange(len(self)), np.full(len(self), GIVEN_POSITION))

    def _begin(self, rows: Array, wanted: Array) -> None:
        self.drivers.start(self.episodes, self.setups, self.seen, self.deals, self.positions, rows, wanted)
        self.started = True

    def _for_each(self, value: Any, rows: Array, what: str) -> Sequence[Any]:
        if not isinstance(value, list | tuple | range | np.ndarray):
            return [value]
        if np.ndim(value) == 0 or len(value) != len(self):
            raise InputError(f"Give one {what}, or a list with one for each of the {len(self)} envs.")
        return [value[row] for row in rows]

    def keep(self, rows: Array) -> None:
        """Drop all other games."""
        self.episodes, self.seen = self.episodes[rows], self.seen[rows]

    def resign(self, rows: Array) -> None:
        """Give up these games. They are over and lost, and the next step reports it."""
        self.episodes["over"][rows] = True
        self.episodes["moves"][rows] = 0
        self.episodes["moves"][rows, 0] = 1  # a finished game allows action 0 alone

    def show(self, rows: Array | None = None, into: Step | None = None) -> Step:
        """The games as they stand; or only some, written over an earlier result."""
        self.require_start()
        if into is None:
            into = self._allocate()
            into.rewards[:], into.flags[:] = 0, False
        rows = self._or_all(rows)
        self.drivers.show(self.episodes, rows, into.observations, into.masks, into.flags, into.numbers)
        return into

    def step(self, actions: Any, warn: bool = True) -> Step:
        """Take one action in every game."""
        self.require_start()
        actions = self._checked(actions)
        if self.on_illegal == "raise":
            self.refuse_illegal(actions)
        elif self.on_illegal == MODULO:
            actions = self.counted_round(actions)
        result = self._allocate()
        arguments = (self.episodes, self.setups, self.seen, self.deals, self.positions, actions, *result)
        parts = [self.drivers.step(*arguments, 0, 1)] if self.threads == 1 else self._step_on_threads(arguments)
        for illegal_actions, longest in parts:
            self.make_room(longest)
            if illegal_actions and warn:
                self.warn_of_illegal()
        return result

    def _step_on_threads(self, arguments: tuple[Array, ...]) -> list[tuple[int, int]]:
        pool, step = _pool(os.getpid(), self.threads - 1), self.drivers.step
        helpers = [pool.submit(step, *arguments, part, self.threads) for part in range(1, self.threads)]
        return [step(*arguments, 0, self.threads), *[helper.result() for helper in helpers]]

    def make_room(self, steps: int) -> None:
        """Keep the tables of seen positions sparse enough for an episode of this length."""
        if self.seen.size and steps > room_in(self.seen):
            full, self.seen = self.seen, histories(len(self), steps)
            copy_histories(self.seen, full)

    def states(self, row: int) -> Array:
        """A copy of one env's state, as an array of one. It is the game's own, also in a shared encoding."""
        state = self.view(row).game_state(self.episodes[row].state)
        return np.array([state], state.dtype)

    def position(self, row: int) -> Position:
        self.require_start()
        return self.view(row).position_of(self.episodes[row].state)

    def action_name(self, action: int, row: int = 0) -> str:
        """Of a menu, the single moves of that row as the env now stands."""
        return self.view(row).action_name(self.episodes[row].state, action)

    def parse_action(self, name: str, row: int = 0) -> int:
        return self.view(row).parse_action(self.episodes[row].state, name)

    def moves_of(self, action: int, row: int = 0) -> list[int]:
        """The game's actions that an action would make in an env, up to the first card that turns up."""
        return self.view(row).moves_of(self.episodes[row].state, action)

    def menu(self, row: int) -> list[list[int]]:
        """`moves_of` each row of an env's menu."""
        self.require_start()
        rows = self.view(row).rows(self.episodes[row].state)
        return [] if self.episodes[row].over else rows

    def menu_names(self, row: int) -> list[list[str]]:
        return [list(map(self.view(row).game.action_name, actions)) for actions in self.menu(row)]

    @property
    def last_move_counts(self) -> Array:
        """For each env, how many single moves its last step or its reset played."""
        return self.episodes["single_moves"]

    def last_moves(self, row: int) -> list[int]:
        """Those moves in one env, as the game's actions."""
        return self.view(row).last_moves(self.episodes[row : row + 1]).tolist()

    def all_last_moves(self) -> Array:
        """`last_moves` of every env of one game, one after the other."""
        return self._only_view().last_moves(self.episodes)

    def require_start(self) -> None:
        if not self.started:
            raise ResetNeeded("Call reset() first.")

    def refuse_illegal(self, actions: Array) -> None:
        """Raise before any game has changed."""
        exempt = self.episodes["over"] | (self.episodes["truncated"] & self.setups["auto_reset"][0])
        illegal = (self.show().masks[np.arange(len(self)), actions] == 0) & ~exempt
        if illegal.any():
            row = int(illegal.argmax())
            where = f" in env {row}" if len(self) > 1 else ""
            raise InputError(f"The action {actions[row]} ({self.action_name(actions[row], row)}) is illegal{where}.")

    def counted_round(self, actions: Array) -> Array:
        """Each action modulo the number of legal ones."""
        legal = np.empty_like(actions)
        engine.count_round(self.episodes, actions, legal)
        return legal

    def warn_of_illegal(self) -> None:
        if self.warn_illegal and self.on_illegal == "ignore":
            self.warn_illegal = False
            warnings.warn(
                "An illegal action changed nothing and used up a step. Choose among info['action_mask'].",
                stacklevel=3,
            )

    def _checked(self, given: Any) -> Array:
        actions = np.asarray(given)
        if actions.shape != (len(self),) or actions.dtype.kind not in "iu":
            raise InputError(
                f"Expected {len(self)} whole-number actions, not {actions.dtype} of shape {actions.shape}."
            )
        actions = np.ascontiguousarray(actions, np.int64)
        if not engine.all_below(actions, self.n_actions):
            for action in actions.tolist():
                self.views[0].check_action(action)
        return actions

    def _allocate(self) -> Step:
        size = len(self.episodes)
        return Step(
            np.empty((size, *self.encoding.shape), self.encoding.dtype),
            np.empty((size, self.n_actions), np.int8),
            np.empty(size),
            np.empty((4, size), np.bool_),
            np.empty((GAME + 1 if self.reports_moves else MOVES, size), np.int64),
        )


def _cap(view: View, max_episode_steps: int | None, capped: bool) -> int:
    """As in `gym.make`, -1 means no cap."""
    if max_episode_steps is None:
        return view.game.step_cap(view.options) if capped else NO_CAP
    return NO_CAP if max_episode_steps == -1 else whole_number("max_episode_steps", max_episode_steps)


def _up_to(most: int, what: str, given: int) -> int:
    if whole_number(what, given) > most:
        raise InputError(f"{what} can be at most {most:,}, not {given:,}.")
    return int(given)


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """One pool for each process, because threads do not survive a fork."""
    return ThreadPoolExecutor(threads)
