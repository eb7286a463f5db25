"""Solving many deals or positions."""

import functools
import itertools
import json
import os
import re
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from solitaire_agents.games import strategy_for
from solitaire_agents.search.best_first import solve_best_first
from solitaire_agents.search.solution import LOST, UNKNOWN, WON, Solution
from solitaire_agents.support.journal import Journal, Record, Terms, check_same_job, journal_beside, journalling
from solitaire_agents.support.parallel import as_finished, spread
from solitaire_agents.support.progress import progress_bar
from solitaire_agents.support.stored import FORMAT, fields_of, parse_json, parse_plain_json
from solitaire_envs.core.deals import DealSpec, describe_deals, stored_deals, unique_deals
from solitaire_envs.core.errors import InputError, whole_number
from solitaire_envs.core.files import atomically, check_outputs, is_stream, read_text
from solitaire_envs.core.game import Game
from solitaire_envs.core.layout import Position
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Array
from solitaire_envs.registry import find_game
from solitaire_envs.runtime.batch import Batch
from solitaire_envs.runtime.engine import GIVEN_POSITION

Result: TypeAlias = dict[str, Any]
Receive: TypeAlias = Callable[[int, Result], None]
"""(index, result)"""

_PART = "verdicts"
_OPENING = ', "results": ['  # ends the first line of the file, and each later line holds one result


def solve(
    game: str | Game,
    deals: DealSpec | None = None,
    *,
    positions: Sequence[Position] | Position | None = None,
    options: Options | None = None,
    nodes: int | None = None,
    workers: int = 1,
    ray: str | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
) -> list[Result]:
    """Solve deals, or positions, seeing every card, hidden ones too.

    Returns `{"deal", "verdict", "moves", "nodes"}` for each. The verdict is "won", with moves that replay
    to a win; "lost", which is proved; or "unknown", if `nodes` positions were not enough.
    `out` names a JSON file for the results. After an interruption, `resume` continues the work that was saved.
    """
    path = None if out is None else Path(out)
    check_outputs([path], [deals])
    path = path and path.absolute()  # a user's game may change the working folder
    results: dict[int, Result] = {}
    job = Job.of(game, deals, positions, options, nodes)
    job.run(results.__setitem__, workers, ray, path, resume, progress=bool(path))
    return [results[index] for index in range(len(results))]


@dataclass(frozen=True, eq=False)
class Job:
    """What to solve."""

    game: Game
    options: Options
    starts: Any
    """An array of deals, or a list of positions."""
    nodes: int

    @classmethod
    def of(cls, game: Any, deals: DealSpec | None, positions: Any, options: Options | None, nodes: int | None) -> "Job":
        """From the arguments of `solve`, which it checks."""
        game = find_game(game)
        options = game.resolve(options or {})
        nodes = budget_for(game, nodes)
        if positions is None:
            return cls(game, options, unique_deals(game.default_deals if deals is None else deals), nodes)
        if deals is not None:
            raise InputError("Give either deals or positions, not both.")
        starts = (
            list(positions)
            if isinstance(positions, Iterable) and not isinstance(positions, Mapping | str)
            else [positions]
        )
        for position in starts:
            game.state_of(position, options)
        return cls(game, options, starts, nodes)

    def header(self) -> dict[str, Any]:
        """What the file of results says about the job."""
        if not isinstance(self.starts, list):
            which: dict[str, Any] = {"deals": describe_deals(self.starts)}
        else:
            which = {"position": self.starts[0]} if len(self.starts) == 1 else {"positions": self.starts}
        described = {"description": self.game.description} if self.game.description else {}
        return {"game": self.game.name, **described, "options": self.options, **which, "nodes": self.nodes}

    def run(
        self, receive: Receive, workers: int, ray: str | None, out: Path | None, resume: bool, progress: bool = True
    ) -> None:
        """Hand each result to `receive` as it comes, those of an interrupted run too. Then write `out`."""
        if resume and not out:
            raise InputError("To resume, name the job's file: --json on the command line, or `out` in Python.")
        with ExitStack() as stack:
            path = out and journal_beside(out)
            if out and is_stream(out):
                if resume:
                    raise InputError(f"Cannot resume {out}: it is not a regular file.")
                path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "journal")
            is_finished = resume and out and out.exists() and path and not path.exists()
            terms = {self.game.name: self.header()}
            journal = stack.enter_context(journalling(path, "solve", terms, resume, self._read_lines))
            if out and is_finished:
                saved, records = self._read_lines(out)
                check_same_job(out, "solve", "solve", saved, terms)
                for record in records:
                    journal.add(record)
            self._solve_the_rest(journal, receive, workers, ray, progress)
            if out:
                self._write(out, journal)

    def _solve_the_rest(self, journal: Journal, receive: Receive, workers: int, ray: str | None, show: bool) -> None:
        is_open = np.ones(len(self.starts), np.bool_)
        for index, result in journal.read(_PART):
            if self._fits(index, result):
                is_open[index] = False
                receive(index, result)
        rest = np.flatnonzero(is_open)
        starts = (self.starts[index] for index in rest)
        finished = as_finished(_solver_of(self.game, self.options, self.nodes), starts, workers, ray)
        with closing(finished), progress_bar(show) as bar, journal.grouping():
            task = bar.add_task("solving", total=len(self.starts), completed=len(self.starts) - len(rest))
            for place, result in finished:
                index = int(rest[place])
                journal.add(Record(_PART, index, 1, result))
                receive(index, result)
                bar.advance(task)

    def _fits(self, index: int, result: Any) -> bool:
        """Whether a saved result is whole, and is that of `starts[index]`."""
        match result:
            case {"deal": int(deal), "verdict": verdict, "moves": list(), "nodes": int()} if index < len(self.starts):
                wanted = GIVEN_POSITION if isinstance(self.starts, list) else self.starts[index]
                return deal == wanted and verdict in (WON, LOST, UNKNOWN)
        return False

    def _write(self, path: Path, journal: Journal) -> None:
        """Line by line, so that a million results need not fit in memory."""
        header = self.header()
        with atomically(path) as draft, draft.open("w", encoding="utf-8") as file:
            file.write(json.dumps({"format": FORMAT} | header).removesuffix("}") + _OPENING)
            for index, line in journal.read_text(_PART):
                if "positions" in header:
                    line = json.dumps({"position": index} | json.loads(line))
                file.write((",\n" if index else "\n") + line)
            file.write("\n]}\n")

    def _read_lines(self, path: Path) -> tuple[Terms, Iterator[Record]]:
        """Read what `_write` wrote, or the start of it, which was the journal of release 0.1.0."""
        with path.open(encoding="utf-8-sig", errors="replace") as lines:
            first = lines.readline().rstrip()
        if not first.endswith(_OPENING):
            raise InputError(f"Cannot resume {path}: its first line is not the one that `solve` writes.")
        header = parse_json(first + "]}", path)
        with fields_of(path):
            header["options"] = {**self.game.options, **header["options"]}  # the game may have gained one since
            if "deals" in header:
                header["deals"] = describe_deals(stored_deals(header["deals"]))
            return {header["game"]: header}, self._records_in(path)

    def _records_in(self, path: Path) -> Iterator[Record]:
        """A line that is damaged or out of place is left out, to be solved again."""
        with path.open("rb") as lines:
            for index, line in enumerate(itertools.islice(lines, 1, None)):
                with suppress(ValueError, RecursionError):
                    result = json.loads(line.rstrip().removesuffix(b","))
                    if self._fits(index, result) and result.pop("position", index) == index:
                        yield Record(_PART, index, 1, result)


def read_position(path: Path, game: Game, options: Options) -> Position:
    """JSON, or the notation of the game's own players."""
    text = read_text(path)
    is_json = re.match(r"[\s\[]*\{", text)  # a position or a list of them, but not a title such as [Deal 1]
    if game.parse_board and not is_json:
        return game.parse_board(text, game.resolve(options))
    return parse_plain_json(text, path)


def budget_for(game: Game, nodes: int | None) -> int:
    return strategy_for(game).solver_nodes if nodes is None else whole_number("nodes", nodes)


def under(game: Game, options: Options) -> Game:
    """The game with the step cap that these options give it, which is what bounds a solver's line."""
    return game.described(options) if game.description and game.described else game


def solve_state(game: Game, states: Array, nodes: int) -> Solution:
    """Solve `states[0]` with the game's own solver, or else the generic one."""
    return (strategy_for(game).solver or solve_best_first)(game, states, nodes)


def solve_each(
    game: Game,
    options: Options,
    starts: Array | list[Any],
    nodes: int,
    workers: int = 1,
    ray: str | None = None,
) -> Generator[Result, None, None]:
    """Results in order, as they come. `starts` is an array of deals, or a list of positions."""
    return spread(_solver_of(game, options, nodes), starts, workers, ray)


def _solver_of(game: Game, options: Options, nodes: int) -> Callable[[Any], Result]:
    """The function that solves one deal or position."""
    return functools.partial(_solve_one, Batch(under(game, options), 1, encoding="cards", **options), nodes)


def _solve_one(batch: Batch, nodes: int, start: Any) -> Result:
    if isinstance(start, Mapping):
        batch.start(position=[start])
    else:
        batch.start(deal=start)
    verdict, actions, used = solve_state(batch.game, batch.episodes["state"].copy(), nodes)
    names = batch.game.actions
    moves = [names[action] for action in actions]
    return {"deal": batch.episodes["deal"].item(), "verdict": verdict, "moves": moves, "nodes": used}
