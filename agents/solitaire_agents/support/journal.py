"""The finished parts of a long job, saved as it goes, so that `--resume` need not do them again.

`evaluate`, `solve` and `review` all keep one, as `OUTPUT.partial`. It is an SQLite database: the table `job` describes
the job, and `records` has a row of JSON for each piece of work.
"""

import itertools
import json
import os
import sqlite3
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from solitaire_agents.support.stored import FORMAT, exclusively, fields_of, parse_json
from solitaire_envs.core.errors import InputError, OutputError, brief
from solitaire_envs.core.files import atomically, writing
from solitaire_envs.core.identity import Identity, identity_of
from solitaire_envs.registry import GAMES, find_game

Terms: TypeAlias = Mapping[str, Mapping[str, Any]]
"""By the game's name, all that the results of a job depend on."""


class Record(NamedTuple):
    """One piece of finished work."""

    part: str
    """Records that are read together, such as one policy's in one game."""
    number: int
    deals: int
    """How many deals it finishes."""
    content: Mapping[str, Any]


Reader: TypeAlias = Callable[[Path], tuple[Terms, Iterable[Record]]]
"""Reads a journal that is no database."""

_SQLITE = b"SQLite format 3\0"
_TABLES = """
PRAGMA page_size = 1024;
CREATE TABLE job (content TEXT);
CREATE TABLE records (part TEXT, number INTEGER, deals INTEGER, content TEXT, PRIMARY KEY (part, number)) WITHOUT ROWID;
"""
_WITHOUT_LOCKS = "win32-none" if os.name == "nt" else "unix-none"
_SECONDS_BETWEEN_COMMITS = 0.05
_INSERT = "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)"


class Journal:
    """Without a path it keeps nothing."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.is_saving = path is not None
        self._next_commit = 0.0
        self._database = _connect(path) if path else sqlite3.connect(":memory:", isolation_level=None)
        if path is None:
            self._database.executescript(_TABLES)

    def add(self, record: Record) -> None:
        """Save a record, in place of any with its part and number."""
        if not self.is_saving:
            return
        try:
            self._database.execute(_INSERT, _row(record))
            if self._database.in_transaction and time.monotonic() > self._next_commit:
                self._database.commit()
                self._database.execute("BEGIN")
                self._next_commit = time.monotonic() + _SECONDS_BETWEEN_COMMITS
        except sqlite3.OperationalError as error:
            raise OutputError(f"Cannot write {_shown(self.path)}: {error}.") from error

    @contextmanager
    def grouping(self) -> Iterator[None]:
        """Commit records that come in quick succession together, and the last ones however the block ends."""
        self._database.execute("BEGIN")
        try:
            yield
        finally:
            self._database.commit()

    def try_to_add(self, record: Record) -> None:
        """For a job that also holds its results in memory: a full disk ends the journal, and not the job."""
        try:
            self.add(record)
        except OutputError as error:
            self.is_saving = False
            warnings.warn(f"{error} Games from here on are not saved for --resume.", stacklevel=2)

    def read(self, part: str) -> Iterator[tuple[int, Any]]:
        """The number and content of each record, in order. One that is no JSON is left out, to be done again."""
        for number, text in self.read_text(part):
            try:
                content = json.loads(text)
            except ValueError:
                continue
            yield number, content

    def read_text(self, part: str) -> Iterator[tuple[int, str]]:
        """The same, with each content as its JSON text."""
        return self._database.execute("SELECT number, content FROM records WHERE part = ? ORDER BY number", (part,))

    def forget(self, part: str) -> None:
        """Delete the records of a part."""
        self._database.execute("DELETE FROM records WHERE part = ?", (part,))

    def keep_a_copy(self) -> Path:
        """Copy the journal as it stands to a spare name, and return that."""
        assert self.path is not None
        with closing(_connect(spare := _spare_name(self.path))) as copy:
            self._database.backup(copy)
        return _shown(spare)

    def _open(self) -> str:
        """Returns the job. A write-ahead log saves each record with no wait for the disk, and survives a crash."""
        self._database.execute("PRAGMA journal_mode = WAL")
        self._database.execute("PRAGMA synchronous = NORMAL")
        return self._database.execute("SELECT content FROM job").fetchone()[0]

    def _finished_deals(self) -> int:
        return self._database.execute("SELECT coalesce(sum(deals), 0) FROM records").fetchone()[0]


def _connect(path: Path) -> sqlite3.Connection:
    """Without SQLite's locks, which some network file systems lack. `journalling` holds a lock of its own."""
    database = sqlite3.connect(f"{path.absolute().as_uri()}?vfs={_WITHOUT_LOCKS}", uri=True, isolation_level=None)
    database.execute("PRAGMA locking_mode = EXCLUSIVE")  # which spares the log its shared memory
    return database


def journal_beside(output: Path) -> Path:
    """Where the job that writes `output` keeps its journal."""
    return output.with_name(output.name + ".partial")


@contextmanager
def journalling(
    path: Path | None, command: str, terms: Terms, resume: bool, read_lines: Reader | None = None
) -> Iterator[Journal]:
    """The journal is deleted if the block succeeds. If not, the error says how to go on."""
    if path is None:
        with closing((journal := Journal())._database):
            yield journal
        return
    path = path.absolute()
    with exclusively(path):
        if path.exists() and not resume:
            _set_aside(path)
        if not path.exists() or not path.stat().st_size:
            _create(path, command, terms, ())
        elif not _is_database(path):
            _convert(path, command, terms, read_lines)
        with _opened(path, command, terms) as journal:
            yield journal
        path.unlink(missing_ok=True)


@contextmanager
def _opened(path: Path, command: str, terms: Terms) -> Iterator[Journal]:
    journal = Journal(path)
    with ExitStack() as afterwards, closing(journal._database), _naming_faults(path):
        job = parse_json(journal._open(), path)
        with fields_of(path):
            check_same_job(path, command, job["command"], job["games"], terms)
        try:
            yield journal
        except (InputError, KeyboardInterrupt) as error:
            if count := journal._finished_deals():
                advice = f"{count:,} finished games are saved in {_shown(path)}. Continue with --resume."
                error.args = (f"{error} {advice}".strip(),)
            else:
                afterwards.callback(path.unlink)
            raise


@contextmanager
def _naming_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise OutputError(f"Cannot write {_shown(path)}: {error}.") from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{_shown(path)} is damaged: {error}. Leave out --resume to start afresh.") from error


def check_same_job(path: Path, command: str, saved_by: str, saved: Terms, wanted: Terms) -> None:
    """Refuse to continue another job's work. A job may have gained games since."""
    refusal = f"Cannot resume {_shown(path)}"
    if saved_by != command:
        raise InputError(f"{refusal}: `{command}` did not write it.")
    for game, then in saved.items():
        if game not in wanted:
            raise InputError(f"{refusal}: it has game = {brief(game)}, not {brief(', '.join(wanted))}.")
        terms = json.loads(json.dumps(wanted[game]))
        place = f", in {game}" if len(wanted) > 1 else ""
        rules = _identity_in(game, terms)
        has_same_rules = rules is not None and rules == _identity_in(game, then)
        for key, now in terms.items():
            if then.get(key) == now or (has_same_rules and key in ("description", "options")):
                continue
            if key == "description":
                raise InputError(f"{refusal}: it is for another description of {game}.")
            raise InputError(f"{refusal}: it has {key} = {brief(then.get(key))}, not {brief(now)}{place}.")


def _identity_in(name: str, terms: Mapping[str, Any]) -> Identity | None:
    """None if the terms state no rules that we know."""
    description = terms.get("description")
    with suppress(InputError, KeyError):
        game = find_game(description) if description else GAMES[name]
        if bool(game.description) == bool(description):
            return identity_of(game, terms["options"])
    return None


def _create(path: Path, command: str, terms: Terms, records: Iterable[Record]) -> None:
    job = json.dumps({"format": FORMAT, "command": command, "games": terms})
    with atomically(path) as draft, _naming_faults(path), closing(_connect(draft)) as database, database:
        database.execute("PRAGMA journal_mode = OFF")  # a draft has nothing to roll back to
        database.executescript(_TABLES)
        database.execute("BEGIN")
        database.execute("INSERT INTO job VALUES (?)", (job,))
        database.executemany(_INSERT, map(_row, records))
        with suppress(FileNotFoundError):
            _log_of(path).unlink()  # what a killed job left, whose journal was then deleted


def _convert(path: Path, command: str, terms: Terms, read_lines: Reader | None) -> None:
    if read_lines is None:
        raise InputError(f"Cannot resume {_shown(path)}: `{command}` did not write it.")
    with fields_of(path):
        saved, records = read_lines(_shown(path))
        check_same_job(path, command, command, saved, terms)
        _create(path, command, terms, records)


def _set_aside(path: Path) -> None:
    """After a kill the games may all lie in the log, so they first go into the file itself."""
    spare = _spare_name(path)
    if _log_of(path).exists():
        with suppress(sqlite3.DatabaseError), closing(_connect(path)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    with writing(path):
        path.replace(spare)
        with suppress(FileNotFoundError):
            _log_of(path).replace(_log_of(spare))  # that of a damaged journal
    warnings.warn(
        f"Starting afresh, since --resume was not given. The games in {_shown(path)} are kept in {_shown(spare)}.",
        stacklevel=2,
    )


def _row(record: Record) -> tuple[Any, ...]:
    return record.part, record.number, record.deals, json.dumps(record.content)


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def _log_of(path: Path) -> Path:
    return path.with_name(path.name + "-wal")


def _spare_name(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.{number}") for number in itertools.count(1))
    return next(name for name in names if not name.exists())


def _shown(path: Any) -> Path:
    """As short as it can be from the working folder."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
