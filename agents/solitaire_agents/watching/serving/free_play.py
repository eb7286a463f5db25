"""The table with every game and all help. Each visitor has one game in progress for each set of rules."""

import hashlib
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from solitaire_agents.playing.replay import Replay
from solitaire_agents.policies.baselines import has_heuristic
from solitaire_agents.policies.bundled import bundled_agent
from solitaire_agents.watching.advice import continuation
from solitaire_agents.watching.serving import workers
from solitaire_agents.watching.serving.guards import Visitor
from solitaire_agents.watching.serving.requests import Request, make_move
from solitaire_agents.watching.serving.sitting import Sitting
from solitaire_agents.watching.serving.view import rules_of, view_of
from solitaire_envs.core.deals import SUITES, check_deal
from solitaire_envs.core.errors import InputError, brief, one_of
from solitaire_envs.core.game import Game
from solitaire_envs.core.identity import identity_of
from solitaire_envs.core.options import Options
from solitaire_envs.registry import GAMES

Answer = TypeVar("Answer")


class FreePlay:
    """`game` opens first. It alone has the `options`, and it need not be a bundled one."""

    def __init__(self, folder: Path, game: Game, options: Options, helpers: workers.Workers) -> None:
        self.names = sorted({*GAMES, game.name})
        self.commands: dict[str, Callable[[Visitor, Request], dict[str, Any]]] = {
            "open": self._open,
            "new": self._new,
            "move": self._changing(make_move),
            "go": self._changing(lambda sitting, request: sitting.go_to(request.to)),
            "resign": self._changing(lambda sitting, _: sitting.resign()),
            "hint": self._hint,
            "solve": lambda visitor, request: self._ask(visitor, workers.verdict, self._replay(visitor, request)),
            "finish": self._finish,
            "review": self._review,
        }
        self._folder = folder
        self._first = game, options
        self._helpers = helpers
        self._sittings: dict[str, Sitting] = {}  # the one that each visitor touched last

    def replay_page(self, visitor: Visitor, request: Request) -> str:
        """Of the visitor's finished game, or of an agent's on that deal."""
        replay = self._replay(visitor, request, is_over=True)
        return self._ask(visitor, workers.page, replay, request.agent and _agent(request, replay))

    def _open(self, visitor: Visitor, request: Request) -> dict[str, Any]:
        game, options = self._rules(request)
        about = {"game": game.name, "title": game.title, "rules": rules_of(game, options)}
        return self._changing(lambda *_: None)(visitor, request) | about | {"agents": agents_for(game, options)}

    def _new(self, visitor: Visitor, request: Request) -> dict[str, Any]:
        game, options = self._rules(request)
        typed = (request.deal or "").strip().replace(",", "")
        if typed and not (typed.isascii() and typed.isdigit()):
            raise InputError(f"A deal is a whole number, such as 42, not {brief(request.deal)}.")
        with visitor.lock:
            return _with_deal(self._begin(visitor, game, options, check_deal(int(typed)) if typed else None))

    def _changing(self, change: Callable[[Sitting, Request], None]) -> Callable[[Visitor, Request], dict[str, Any]]:
        def command(visitor: Visitor, request: Request) -> dict[str, Any]:
            game, options = self._rules(request)
            with visitor.lock:
                sitting = self._sitting(visitor, game, options)
                change(sitting, request)
                return _with_deal(sitting)

        return command

    def _hint(self, visitor: Visitor, request: Request) -> dict[str, Any]:
        replay = self._replay(visitor, request, is_over=False)
        return self._ask(visitor, workers.hint, replay, _agent(request, replay))

    def _finish(self, visitor: Visitor, request: Request) -> dict[str, Any]:
        """The agent's moves stay here, as those that redo makes, since they would tell of cards to come."""
        replay = self._replay(visitor, request, is_over=False)
        line = self._ask(visitor, continuation, replay, _agent(request, replay))

        def line_up(sitting: Sitting, _: Request) -> None:
            if sitting.replay() != replay:
                raise InputError("You moved while the agent was thinking.")
            sitting.line_up(line)

        return self._changing(line_up)(visitor, request)

    def _review(self, visitor: Visitor, request: Request) -> dict[str, Any]:
        replay = self._replay(visitor, request, is_over=True)
        return self._ask(visitor, workers.review, replay, _agent(request, replay))

    def _ask(self, visitor: Visitor, job: Callable[..., Answer], *arguments: Any) -> Answer:
        with visitor.waiting():
            return self._helpers.run(job, *arguments)

    def _replay(self, visitor: Visitor, request: Request, is_over: bool | None = None) -> Replay:
        game, options = self._rules(request)
        with visitor.lock:
            sitting = self._sitting(visitor, game, options)
            if is_over not in (None, sitting.is_over):
                raise InputError("The game is over." if sitting.is_over else "Finish the game first, or resign.")
            return sitting.replay()

    def _rules(self, request: Request) -> tuple[Game, Options]:
        game, options = self._first
        if request.game not in (None, game.name):
            game = GAMES[one_of("game", request.game, self.names)]
            options = game.resolve({})
        self._helpers.prepare(game, options)
        return game, options

    def _sitting(self, visitor: Visitor, game: Game, options: Options) -> Sitting:
        path = self._path(visitor, game, options)
        if visitor.key in self._sittings and self._sittings[visitor.key].path == path:
            return self._sittings[visitor.key]
        if not path.is_file():
            return self._begin(visitor, game, options, None)
        self._sittings[visitor.key] = Sitting.read(path, game.step_cap(options))
        return self._sittings[visitor.key]

    def _begin(self, visitor: Visitor, game: Game, options: Options, deal: int | None) -> Sitting:
        replay = Replay(game, options, secrets.choice(SUITES["test"]) if deal is None else deal, player="you")
        self._sittings[visitor.key] = Sitting.begin(self._path(visitor, game, options), replay, game.step_cap(options))
        return self._sittings[visitor.key]

    def _path(self, visitor: Visitor, game: Game, options: Options) -> Path:
        """An edited description keeps its name, but is another game."""
        rules = hashlib.sha256(identity_of(game, options).encode()).hexdigest()[:8]
        return self._folder / visitor.key / f"{game.name}-{rules}.json"


def agents_for(game: Game, options: Options) -> list[str]:
    """The bundled policies that can play a game. The first is a strong one that answers at once."""
    has_network = bundled_agent(game, options) is not None
    offered = {
        "pretrained": has_network,
        "search": True,
        "pretrained+search": has_network,
        "generalist": game.family is not None,
        "heuristic": has_heuristic(game),
    }
    return [agent for agent, is_there in offered.items() if is_there]


def _agent(request: Request, replay: Replay) -> str:
    offered = agents_for(replay.game, replay.options)
    return offered[0] if request.agent is None else one_of("agent", request.agent, offered)


def _with_deal(sitting: Sitting) -> dict[str, Any]:
    return {"table": view_of(sitting), "deal": str(sitting.replay().deal)}  # a JavaScript number would be rounded
