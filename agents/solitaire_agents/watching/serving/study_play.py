"""The table of a study. It has no command that helps, and none that shows a deal twice or tells its number."""

import secrets
import threading
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from solitaire_agents.playing.replay import Replay
from solitaire_agents.playing.studies import Person, Study
from solitaire_agents.watching.serving.guards import Visitor
from solitaire_agents.watching.serving.requests import Request, make_move
from solitaire_agents.watching.serving.sitting import Sitting
from solitaire_agents.watching.serving.view import rules_of, view_of
from solitaire_envs.core.deals import FIRST_TRAINING_DEAL
from solitaire_envs.core.errors import InputError

LONGEST_NAME = 40
_PRACTICE_DEALS = range(FIRST_TRAINING_DEAL, 2**31)
_PRACTICE = "practice.json"


@dataclass
class _Seat:
    """A person's place in the study."""

    person: Person
    begun: int
    sitting: Sitting | None
    """The game that is on the table: the last of those deals, or one for practice."""

    @property
    def is_practising(self) -> bool:
        return self.sitting is not None and self.sitting.path.name == _PRACTICE

    def current(self) -> Sitting:
        if self.sitting is None:
            raise InputError("No game is on the table.")
        return self.sitting

    def require_free(self) -> None:
        if self.sitting and not (self.sitting.is_over or self.is_practising):
            raise InputError("Finish this deal first, or resign it.")


class StudyPlay:
    def __init__(self, study: Study) -> None:
        self.commands: dict[str, Callable[[Visitor, Request], dict[str, Any]]] = {
            "open": self._open,
            "join": self._join,
            "practise": self._seated(self._practise),
            "next": self._seated(self._next),
            "move": self._seated(lambda seat, request: make_move(seat.current(), request)),
            "resign": self._seated(lambda seat, _: seat.current().resign()),
        }
        self._study = study
        self._seats: dict[str, _Seat] = {}
        self._names = {_likeness(person.name) for person in study.people()}
        self._joining = threading.Lock()

    def _open(self, visitor: Visitor, request: Request) -> dict[str, Any]:
        game = self._study.game
        with visitor.lock:
            return self._view(self._seat(visitor)) | {"title": game.title, "rules": rules_of(game, self._study.options)}

    def _join(self, visitor: Visitor, request: Request) -> dict[str, Any]:
        name = " ".join(unicodedata.normalize("NFC", request.name).split())
        if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
            raise InputError(f"Give a name of 1 to {LONGEST_NAME} printable characters.")
        with visitor.lock, self._joining:
            if seat := self._seat(visitor):
                raise InputError(f"You already play as {seat.person.name}.")
            if _likeness(name) in self._names:
                raise InputError("That name is taken. If it is yours, go on in the browser in which you began.")
            self._study.add_person(visitor.key, name)
            self._names.add(_likeness(name))
            return self._view(self._seat(visitor))

    def _practise(self, seat: _Seat, request: Request) -> None:
        seat.require_free()
        deal = secrets.choice(_PRACTICE_DEALS)
        while deal in self._study.deals:
            deal = secrets.choice(_PRACTICE_DEALS)
        seat.sitting = Sitting.begin(seat.person.folder / _PRACTICE, self._replay(seat, deal), self._study.max_steps)

    def _next(self, seat: _Seat, request: Request) -> None:
        seat.require_free()
        if seat.begun == len(self._study.deals):
            raise InputError("You have played every deal.")
        (seat.person.folder / _PRACTICE).unlink(missing_ok=True)
        replay = self._replay(seat, self._study.deals[seat.begun])
        seat.sitting = Sitting.begin(seat.person.path_of(seat.begun), replay, self._study.max_steps)
        seat.begun += 1

    def _replay(self, seat: _Seat, deal: int) -> Replay:
        return Replay(self._study.game, self._study.options, deal, player=seat.person.name)

    def _seated(self, change: Callable[[_Seat, Request], None]) -> Callable[[Visitor, Request], dict[str, Any]]:
        def command(visitor: Visitor, request: Request) -> dict[str, Any]:
            with visitor.lock:
                if (seat := self._seat(visitor)) is None:
                    raise InputError("Give your name first.")
                change(seat, request)
                return self._view(seat)

        return command

    def _seat(self, visitor: Visitor) -> _Seat | None:
        """After a restart, it comes from the folder. A practice game is there only if it is the latest."""
        if visitor.key not in self._seats and (person := self._study.person(visitor.key)):
            begun = person.begun()
            kept = [path for path in (person.folder / _PRACTICE, person.path_of(begun - 1)) if path.is_file()]
            sitting = Sitting.read(kept[0], self._study.max_steps) if kept else None
            self._seats[visitor.key] = _Seat(person, begun, sitting)
        return self._seats.get(visitor.key)

    def _view(self, seat: _Seat | None) -> dict[str, Any]:
        if seat is None:
            return {"table": None, "study": {"name": None, "deals": len(self._study.deals)}}
        progress = {"begun": seat.begun, "deals": len(self._study.deals), "isPractice": seat.is_practising}
        return {"table": seat.sitting and view_of(seat.sitting), "study": {"name": seat.person.name} | progress}


def _likeness(name: str) -> str:
    """Names that differ only in letter case or in a letter's form are one."""
    return unicodedata.normalize("NFKC", name).casefold()
