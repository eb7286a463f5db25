"""Long work, which other processes do so that nobody's move waits for it: compiling, hints, solving and replays."""

import gc
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from typing import Any, TypeVar

from loky.process_executor import ShutdownExecutorError
from werkzeug.exceptions import ServiceUnavailable

from solitaire_agents.playing.frames import described_choice
from solitaire_agents.playing.hindsight import describe_hindsight, hindsight_of
from solitaire_agents.playing.replay import Replay
from solitaire_agents.solvers.jobs import budget_for
from solitaire_agents.support.parallel import standing_pool
from solitaire_agents.watching import advice
from solitaire_agents.watching.outputs import PAGE_NODES, as_page
from solitaire_agents.watching.players import replay_of
from solitaire_envs.core.game import Game
from solitaire_envs.core.options import Options
from solitaire_envs.render.scene import with_marks
from solitaire_envs.telling.boards import Board

MOST_WAITING = 32
"""Requests for long work, of all visitors together. Each holds one of the server's threads."""
_PROCESSES = 3

Answer = TypeVar("Answer")


class Workers:
    """They start with their first job."""

    def __init__(self) -> None:
        self._pool: Any = None
        self._room = threading.BoundedSemaphore(MOST_WAITING)
        self._lock = threading.RLock()
        self._compiling: dict[Hashable, Future[None]] = {}
        self._ready: set[Hashable] = set()

    def prepare(self, game: Game, options: Options, here: bool = False) -> None:
        """Return once a game's code is loaded. Unless it is compiled `here`, a worker first puts it into the cache."""
        code = game.rules, game.encodings["cards"].shape  # games that agree in these share their compiled code
        if code in self._ready:
            return
        if not here:
            with self._lock:
                job = self._compiling.get(code)
                if job is None or (job.done() and job.exception()):
                    job = self._compiling[code] = self._submit(rehearse, game, options)
            self._await(lambda: job)
        rehearse(game, options)
        gc.freeze()  # Numba leaves so many objects that a collection of them all would hold up a move
        self._ready.add(code)

    def run(self, job: Callable[..., Answer], *arguments: Any) -> Answer:
        return self._await(lambda: self._submit(job, *arguments))

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)

    def _submit(self, job: Callable[..., Answer], *arguments: Any) -> Future[Answer]:
        with self._lock:
            if self._pool:
                with suppress(BrokenExecutor):  # a worker has died, and the others with it
                    return self._pool.submit(job, *arguments)
            self._pool = standing_pool(_PROCESSES)
            return self._pool.submit(job, *arguments)

    def _await(self, start: Callable[[], Future[Answer]]) -> Answer:
        if not self._room.acquire(blocking=False):
            raise ServiceUnavailable("Too many people are waiting for help. Try again in a moment.")
        try:
            return start().result()
        except ShutdownExecutorError:
            raise ServiceUnavailable("The server is stopping.") from None
        except BrokenExecutor:
            raise ServiceUnavailable("A worker died, perhaps for lack of memory. Try again.") from None
        finally:
            self._room.release()


# The jobs.


def rehearse(game: Game, options: Options) -> None:
    """Run all the compiled code that a move needs."""
    board = Replay(game, options, deal=1).start()
    board.after(board.legal[0] if board.legal else 0)


def hint(replay: Replay, agent: str) -> dict[str, Any]:
    found = advice.hint(replay, agent)
    board = Board.of(replay.end())
    choices = [described_choice(board, choice) for choice in found.choices]
    best = next((choice for choice in found.choices if choice.played), None)
    places = board.game.action_places(best.actions[0]) if best else []
    return {
        "message": f"{agent} would play: {described_choice(board, best)['words']}." if best else found.text,
        "choices": choices if found.measure else [],
        "measure": found.measure,
        "places": [spot.name for spot in with_marks(board.spots, places) if spot.marked] if best else [],
    }


def verdict(replay: Replay) -> dict[str, Any]:
    return {"message": advice.can_be_won(replay, min(budget_for(replay.game, None), PAGE_NODES))}


def review(replay: Replay, agent: str) -> dict[str, Any]:
    """After a game: how an agent fares on its deal, and where it was lost."""
    found = hindsight_of(replay, None, PAGE_NODES)
    return {
        "agent": f"{agent} on this deal: {_played_by(agent, replay).ending()}",
        "hindsight": describe_hindsight(replay, found) if found else "",
        "losingMove": found.losing_move if found and found.is_exact else None,
    }


def page(replay: Replay, agent: str | None) -> str:
    """The replay of a game, or of an agent's game of the same deal."""
    return as_page(_played_by(agent, replay) if agent else replay)


def _played_by(agent: str, replay: Replay) -> Replay:
    return replay_of(replay.game, replay.options, replay.deal, agent, seed=0)
