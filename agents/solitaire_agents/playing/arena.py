"""Playing deals: from an `Arena`, a policy and deals to outcomes, the same ones every time."""

import itertools
import random
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numba.core.event import install_timer

from solitaire_agents.playing.idling import IdleWatch
from solitaire_agents.playing.outcomes import ACTION, Played
from solitaire_agents.policies.chat import ServerError
from solitaire_agents.policies.custom import CustomPolicy
from solitaire_agents.policies.llm import Conversation
from solitaire_agents.policies.policy import RESIGN, TEXT, Policy
from solitaire_envs import Simulator, TextPlay
from solitaire_envs.core.errors import InputError, brief
from solitaire_envs.core.game import MENU, Game
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.jit.chance import stream_of, substreams
from solitaire_envs.jit.compiling import Array
from solitaire_envs.runtime.batch import Batch
from solitaire_envs.runtime.engine import ILLEGAL
from solitaire_envs.simulator import guesses_at

ON_ILLEGAL = RAISE, FORFEIT, IGNORE = "raise", "forfeit", "ignore"

_KEEP_ALL_ABOVE = 0.9  # the share of rows in play
_BATCH_HINT = (
    " A policy gets a whole batch, with a row for each game, and returns an action for each row."
    " If yours plays one game at a time, give it the attribute batched = False."
)


class PolicyError(InputError):
    """A policy raised, or answered with something other than legal actions."""


class Abandoned(Exception):
    """The game was stopped from outside, and has no outcome."""


@dataclass(frozen=True)
class Arena:
    """All that is the same for every policy in a comparison."""

    game: Game
    options: Mapping[str, Any]
    max_steps: int
    seed: int = 0
    on_illegal: str = RAISE

    def env_options(self, policy: Policy) -> dict[str, Any]:
        """The keywords of the env in which a policy plays."""
        return {
            "encoding": "cards" if policy.encoding == TEXT else policy.encoding,
            "mask_repeats": policy.mask_repeats,
            "max_episode_steps": self.max_steps,
            "on_illegal": "ignore" if self.on_illegal == IGNORE else "terminate",
            **self.options,
        }

    def batch_for(self, policy: Policy, size: int) -> Batch:
        """Games in the view that the policy asks for, which end at the cap on single moves."""
        return Batch(self.game, size, max_moves=self.max_steps, **self.env_options(policy))

    def sight_of(self, policy: Policy, batch: Batch) -> Callable[[Array], Array]:
        """From the batch's observations to what the policy gets: those, or a simulator's states."""
        if not policy.takes_states:
            return lambda observations: observations
        simulator = Simulator(self.game, policy.encoding, **self.options)
        return lambda observations: guesses_at(simulator, batch.episodes["state"])

    def seeds_for(self, deals: Array) -> Array:
        """What a policy's `start` gets: a uint64 for each deal."""
        return substreams(stream_of(self.seed, "policy"), deals).view(np.uint64)


def cut_into_batches(deals: Array) -> list[Array]:
    """The same cuts for any number of workers, because a network's last bits depend on its batch."""
    size = min(max(len(deals) // 16, 16), 2048)
    return [deals[first : first + size] for first in range(0, len(deals), size)]


def play_batch(arena: Arena, policy: Policy, deals: Array, *, keep_moves: bool = False) -> Played:
    """Play one batch of deals to their ends."""
    if not policy.batched:
        return Played.join([play_game(arena, policy, deal) for deal in deals.tolist()])
    return _timed(arena, policy, deals[0], lambda: _play_in_step(arena, policy.resigning(), deals, keep_moves))


def play_game(
    arena: Arena, policy: Policy, deal: int, stop: threading.Event | None = None, most_steps: int | None = None
) -> Played:
    """Play one deal by a policy that is not batched, and keep its moves.

    Setting `stop` abandons the game. `most_steps` cuts it short, though the player is told the arena's cap.
    """
    return _timed(arena, policy, deal, lambda: _play_in_env(arena, policy, deal, stop, most_steps))


def choose(arena: Arena, policy: Policy, batch: Batch, deal: int) -> int:
    """A policy's action in the position of a batch of one, as if its game began there. It may be RESIGN."""
    return next(choices(arena, policy, batch, deal))


def choices(arena: Arena, policy: Policy, batch: Batch, deal: int, first: Array | bool = True) -> Iterator[int]:
    """`choose`, again and again, while the caller steps the batch. The mask `first` narrows the first choice."""
    if policy.reads_text:
        raise InputError(f"{policy.name} reads text, and can only play a game from its start.")
    turn = _Turn(arena.game, policy, 0, np.array([deal]), np.ones(1, np.bool_))
    seeds = arena.seeds_for(turn.deals)
    act = turn.ask(policy.start, seeds if policy.batched else seeds.item())
    rows = slice(None) if policy.batched else 0
    sight = arena.sight_of(policy, batch)
    for allowed in itertools.chain([first], itertools.repeat(True)):
        turn = turn._replace(move=turn.move + 1)
        shown = batch.show()
        masks = shown.masks.astype(np.bool_) & allowed
        action = turn.actions(turn.ask(act, sight(shown.observations)[rows], masks[rows]), masks.shape[1]).item()
        if action != RESIGN and not masks[0, action]:
            raise turn.illegal_action(batch, action)
        yield action


def _play_in_step(arena: Arena, policy: Policy, deals: Array, keep_moves: bool) -> Played:
    """The loop of a batched policy. Finished games leave the batch, if the policy can bear that."""
    batch = arena.batch_for(policy, len(deals))
    batch.start(deal=deals)
    games = _Games(batch, keep_moves)
    shown = batch.show()
    act = _Turn(arena.game, policy, 0, deals, games.playing).ask(policy.start, arena.seeds_for(deals))
    watch = IdleWatch(shown.observations) if policy.is_built_in and policy.encoding == MENU else None
    keep_rows = getattr(act, "keep_rows", None)
    sight = arena.sight_of(policy, batch)
    for step in itertools.count(1):
        turn = _Turn(arena.game, policy, step, deals[games.indices], games.playing)
        answer = turn.ask(act, sight(shown.observations), shown.masks.view(np.bool_))
        actions = turn.actions(answer, batch.n_actions)
        if (resigning := actions == RESIGN).any():
            games.resign(np.flatnonzero(resigning))
            actions = np.where(resigning, 0, actions)
        shown = batch.step(actions, warn=False)
        illegal = shown.flags[ILLEGAL]
        if arena.on_illegal == RAISE and illegal.any():
            row = int(illegal.argmax())
            raise turn.illegal_action(batch, actions[row], row)
        games.note_step(illegal, shown.terminated, shown.truncated)
        if watch:
            watch.note(games.indices, shown.observations, games.moves)
        if not games.playing.any():
            break
        if (keep_rows or not policy.needs_start) and games.playing.mean() < _KEEP_ALL_ABOVE:
            if keep_rows:
                turn.ask(keep_rows, np.flatnonzero(games.playing))
            games.drop_finished()
            shown = batch.show()
    played = games.result()
    if watch:
        watch.resign_idle_games(played)
    return played


class _Games:
    """A batch in progress, and its games' outcomes."""

    def __init__(self, batch: Batch, keep_moves: bool) -> None:
        self.batch = batch
        self.indices = np.arange(len(batch))
        """Each row's index among the games."""
        self.playing = np.ones(len(batch), np.bool_)
        self._played = Played.blank(len(batch))
        self.moves = np.zeros(len(batch), np.int32)
        self._log: list[tuple[Array, Array]] | None = [] if keep_moves else None  # indices and actions, as played
        self._note_moves()

    def resign(self, rows: Array) -> None:
        """A deal that is over at once takes a step, but nobody resigns it."""
        rows = rows[~self.batch.episodes["over"][rows]]
        self.note_resigned(rows)
        self.batch.resign(rows)

    def note_resigned(self, rows: Array) -> None:
        self._played.outcomes["resigned"][self.indices[rows]] = True

    def note_step(self, illegal: Array, terminated: Array, truncated: Array) -> None:
        if illegal.any():
            self._played.illegal[self.indices[illegal]] += 1
        self._note_moves()
        if len(rows := np.flatnonzero((terminated | truncated) & self.playing)):
            self.note_endings(rows, by_illegal_action=illegal[rows])

    def _note_moves(self) -> None:
        counts = self.batch.last_move_counts
        self.moves += counts
        if self._log is not None:
            self._log.append((np.repeat(self.indices, counts), self.batch.all_last_moves()))

    def note_endings(self, rows: Array, by_illegal_action: Array | bool = False) -> None:
        episodes = self.batch.episodes
        games = self.indices[rows]
        outcomes = self._played.outcomes
        outcomes["won"][games] = episodes["won"][rows]
        outcomes["truncated"][games] = ~episodes["over"][rows]
        outcomes["cards_cleared"][games] = episodes["cleared"][rows]
        outcomes["moves"][games] = self.moves[rows]
        is_stuck = episodes["over"][rows] & ~(episodes["won"][rows] | outcomes["resigned"][games] | by_illegal_action)
        outcomes["no_row"][games[is_stuck]] = self.batch.views[0].ran_out_of_rows(episodes["state"], rows[is_stuck])
        self.batch.resign(rows)  # so that one at the cap makes no more moves
        self.playing = self.playing.copy()  # a `_Turn` keeps the rows that it asked about
        self.playing[rows] = False

    def drop_finished(self) -> None:
        self.batch.keep(self.playing)
        self.indices = self.indices[self.playing]
        self.moves = self.moves[self.playing]
        self.playing = self.playing[self.playing]

    def result(self) -> Played:
        if self._log is not None:
            games, actions = map(np.concatenate, zip(*self._log, strict=True))
            self._played.actions = actions[np.argsort(games, kind="stable")].astype(ACTION)
        return self._played


class _Noted(gym.Wrapper[Any, Any, Any, Any]):
    """An env of one game that notes each of its steps, also those that `TextPlay` takes by itself."""

    games: _Games

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.batch: Batch = env.unwrapped.batch
        self.batch.warn_illegal = False  # they are counted instead

    def reset(self, **arguments: Any) -> Any:
        result = self.env.reset(**arguments)
        self.games = _Games(self.batch, keep_moves=True)
        return result

    def step(self, action: Any) -> Any:
        episodes = self.batch.episodes
        if episodes[0].over:  # nothing but a text player's resignation ends a game just before a step
            self.games.note_resigned(self.games.indices)
        *_, info = result = self.env.step(action)
        self.games.note_step(np.array([info["illegal_action"]]), episodes["terminated"], episodes["truncated"])
        return result


def _play_in_env(
    arena: Arena, policy: Policy, deal: int, stop: threading.Event | None, most_steps: int | None
) -> Played:
    """The loop of a policy that plays one game in the public env: on arrays, or in words."""
    spec = EnvSpec(arena.game.env_id, SolitaireEnv, order_enforce=False, disable_env_checker=True)  # type: ignore[arg-type]
    noted = _Noted(gym.make(spec, game=arena.game, max_moves=arena.max_steps, **arena.env_options(policy)))
    batch = noted.batch
    in_words = policy.reads_text
    env: Any = TextPlay(noted) if in_words else noted
    if in_words:
        policy = policy.briefed(env.instructions)
    observation, info = env.reset(options={"deal": deal})
    games = noted.games
    only_row = games.indices
    turn = _Turn(arena.game, policy, 0, np.array([deal]), np.ones(1, np.bool_))
    act = None if batch.episodes[0].over else turn.ask(policy.start, arena.seeds_for(turn.deals).item())
    replies: list[str] = []
    sight = arena.sight_of(policy, batch)
    while games.playing[0] and not batch.episodes[0].over and turn.move != most_steps:
        if stop and stop.is_set():
            raise Abandoned
        turn = turn._replace(move=turn.move + 1)
        mask = info["action_mask"].astype(np.bool_)
        answer = turn.ask(act, observation if in_words else sight(observation[None])[0], mask)
        if in_words:
            answer = turn.reply(answer)
            replies.append(str(answer))
        elif (answer := turn.actions(answer, len(mask)).item()) == RESIGN:
            games.resign(only_row)
            break
        observation, *_, info = env.step(answer)
        if info["illegal_action"] and arena.on_illegal == RAISE:
            raise turn.illegal_reply(answer, env.complaint) if in_words else turn.illegal_action(batch, answer)
    if games.playing[0]:
        games.note_endings(only_row)

    played = games.result()
    if in_words:
        played.replies = [replies]
        played.reasoning = [[]]
    if isinstance(act, Conversation):
        played.usage = act.usage
        played.reasoning = [act.reasoning]
    return played


def _timed(arena: Arena, policy: Policy, first_deal: int, job: Callable[[], Played]) -> Played:
    """Do the job repeatably, and note its seconds, less compiling."""
    seed = arena.seeds_for(np.array([first_deal])).item() >> 32
    seeded = _global_generators_seeded(seed) if policy.concurrency == 1 else nullcontext()  # threads would share them
    compiling: list[float] = []
    with seeded, install_timer("numba:compiler_lock", compiling.append):
        began = time.perf_counter()
        played = job()
        seconds = time.perf_counter() - began
    played.seconds = max(seconds - sum(compiling), 0)
    return played


@contextmanager
def _global_generators_seeded(seed: int) -> Iterator[None]:
    """Make repeatable even a policy that draws from `random`, `np.random` or torch, without `start`."""
    with ExitStack() as restoring:
        restoring.callback(random.setstate, random.getstate())
        random.seed(seed)
        restoring.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        np.random.seed(seed)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            restoring.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(seed)
        yield


class _Turn(NamedTuple):
    """One question to a policy: it checks the answer, and says where the policy failed. Move 0 is `start`."""

    game: Game
    policy: Policy
    move: int
    deals: Array
    playing: Array

    def ask(self, call: Any, *arguments: Any) -> Any:
        try:
            return call(*arguments)
        except ServerError as error:
            raise self._blame("could not get a move", f" {error}") from None
        except (Exception, SystemExit) as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            fault = f"raised {type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"
            misshapen = isinstance(error, ValueError | TypeError | IndexError | RuntimeError)
            raise self._blame(fault, self._batch_hint() if misshapen else "") from error

    def actions(self, answer: Any, n_actions: int) -> Array:
        """An answer as an int64 action or RESIGN for each row. Those of finished rows become 0."""
        actions = self.ask(np.asarray, answer.detach().cpu() if hasattr(answer, "detach") else answer)
        if not self.policy.batched:
            if actions.size != 1 or actions.dtype.kind not in "iuf":
                given = brief(answer) if actions.size == 1 else f"{actions.size} values"
                raise self._blame(f"returned {given}, not one whole number")
            actions = actions.reshape(1)
        if actions.shape != self.playing.shape or actions.dtype.kind not in "iuf":
            wanted = f"whole numbers of shape {self.playing.shape}"
            raise self._blame(f"returned {actions.dtype} of shape {actions.shape}, not {wanted}", self._batch_hint())
        actions = np.where(self.playing, actions, 0)
        valid = (actions >= RESIGN) & (actions < n_actions)
        if actions.dtype.kind == "f":
            valid &= actions == np.floor(actions)
        if not valid.all():
            row = int(valid.argmin())
            fault = f"returned {actions[row]}, which is not an action (0 to {n_actions - 1}) or RESIGN ({RESIGN})"
            raise self._blame(fault.replace("nan", "NaN"), row=row)
        return actions.astype(np.int64, copy=False)

    def reply(self, answer: Any) -> str:
        if not isinstance(answer, str):
            raise self._blame(f"returned {brief(answer)}, and a text policy answers with a string")
        return answer

    def illegal_action(self, batch: Batch, action: int, row: int = 0) -> PolicyError:
        return self._illegal(f"chose the illegal action {action} ({batch.action_name(action, row)})", "", row)

    def illegal_reply(self, reply: str, reason: str) -> PolicyError:
        return self._illegal(f"replied {brief(reply)}", f" {reason}", 0)

    def _illegal(self, fault: str, reason: str, row: int) -> PolicyError:
        return self._blame(fault, f"{reason} To play on, evaluate with --on-illegal forfeit or ignore.", row)

    def _batch_hint(self) -> str:
        is_likely = isinstance(self.policy, CustomPolicy) and self.policy.batched and self.move <= 1
        return _BATCH_HINT if is_likely else ""

    def _blame(self, fault: str, advice: str = "", row: int | None = None) -> PolicyError:
        deals = self.deals[self.playing if row is None else [row]]
        others = f" or one of the {len(deals) - 1} others in its batch" if len(deals) > 1 else ""
        when = f"at move {self.move} of" if self.move else "in start(), before move 1 of"
        return PolicyError(f"The policy {self.policy.name} failed {when} deal {deals[0]}{others}: it {fault}.{advice}")
