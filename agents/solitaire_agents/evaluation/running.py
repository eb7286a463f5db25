"""`evaluate`: play several policies on the same deals under the same rules.

`planning` loads and checks what is to be played. This module cuts it into rounds, has each played in `playing.arena`,
here or on workers, and saves it for `resuming`. `result` holds what came of it.
"""

import collections
import functools
import itertools
import os
import threading
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from solitaire_agents.evaluation import resuming
from solitaire_agents.evaluation.duration import forecast
from solitaire_agents.evaluation.planning import Match, Paths, plan
from solitaire_agents.evaluation.rehearsals import compiling_ahead
from solitaire_agents.evaluation.result import Evaluation, combined
from solitaire_agents.migrations.journals import read_journal_of_lines
from solitaire_agents.playing.arena import Arena, cut_into_batches, play_batch, play_game
from solitaire_agents.playing.outcomes import Entry, Played
from solitaire_agents.policies.policy import Policy
from solitaire_agents.support.errors import naming
from solitaire_agents.support.journal import Journal, journalling
from solitaire_agents.support.parallel import as_finished, on_threads
from solitaire_agents.support.progress import progress_bar, working
from solitaire_agents.support.screen import wrapped
from solitaire_envs.core.deals import DealSpec
from solitaire_envs.core.errors import InputError, printable
from solitaire_envs.core.files import check_outputs
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Array
from solitaire_envs.registry import find_games

SHOWN_GAMES = 256
"""Each policy's moves are kept for this many deals, from which a report takes its replays."""


def evaluate(
    game: Any,
    policies: Any = None,
    deals: DealSpec | None = None,
    *,
    baseline: Any = None,
    options: Options | None = None,
    max_steps: int | None = None,
    seed: int = 0,
    workers: int = 1,
    ray: str | None = None,
    on_illegal: str = "raise",
    verdicts: Paths = None,
    keep_games: bool = False,
    journal: str | os.PathLike[str] | None = None,
    resume: bool = False,
) -> Any:
    """Compare policies with a baseline, which always plays and is by default the heuristic.

    `game` is a game, a description, a list of those, or a suite such as "unseen".
    `policies` is one policy, a list, or a dict by name. Each is a spec, a callable or an SB3 model.
    Without `options`, the rules are those that the runs and models among the policies were trained under.
    `keep_games` keeps the moves, for `save_games`. The file `journal` holds finished games until all are played,
    and `resume` goes on from it.

    Returns an `Evaluation`, or for several games a `SuiteEvaluation`. Either prints as a table, and `to_dict()` gives
    its figures.
    """
    if resume and not journal:
        raise InputError("resume needs the journal of the evaluation to continue.")
    path = Path(journal).absolute() if journal else None  # a policy may change the working folder
    matches = plan(
        find_games(game),
        policies,
        deals,
        baseline=baseline,
        options=options,
        max_steps=max_steps,
        seed=seed,
        on_illegal=on_illegal,
        verdicts=verdicts,
    )
    check_outputs([path], [deals, *(file for player in matches[0].players for file in player.files)])
    with journal_of(path, matches, resume) as saving:
        return combined(run(matches, saving, keep_games, workers, ray))


def journal_of(path: Path | None, matches: Sequence[Match], resume: bool) -> Any:
    """The context of an evaluation's `Journal`."""
    terms = {match.arena.game.name: resuming.terms_of(match) for match in matches} if path else {}
    return journalling(path, "evaluate", terms, resume, read_journal_of_lines)


def run(
    matches: Sequence[Match], journal: Journal, keep_moves: bool, workers: int, ray: str | None, announce: bool = False
) -> list[Evaluation]:
    """Play all that the journal does not hold yet. With `announce`, each policy's score goes to stderr as it ends."""
    for note in dict.fromkeys(note for match in matches for note in match.notes):
        warnings.warn(note, stacklevel=3)
    with working("checking the saved games", journal.is_saving):
        tasks = [
            _Task(match, index, journal, keep_moves, is_one_of_several=len(matches) > 1)
            for match in matches
            for index in range(len(match.players))
        ]
    with closing(_play(tasks, workers, ray)) as finished, progress_bar() as bar:
        work = ((task.match.arena.game, task.player, task.deals_to_play) for task in tasks)
        if announce and not ray and (sentence := forecast(work, workers)):
            bar.console.out(wrapped(sentence), highlight=False)
        unfinished = collections.deque(task for task in tasks if not task.is_done)
        progress = bar.add_task(
            unfinished[0].title if unfinished else "", total=sum(len(task.to_play) for task in tasks)
        )
        for task, first, played in finished:
            task.add(first, played)
            while len(unfinished) > 1 and unfinished[0].is_done:
                unfinished.popleft()
            bar.update(progress, advance=1, description=unfinished[0].title)
            if announce and task.is_done:
                bar.console.out(task.score(), highlight=False)
    return [_evaluation(match, [task.entry() for task in tasks if task.match is match]) for match in matches]


class _Seat(NamedTuple):
    """A policy at a game. Each worker is sent them all, once."""

    arena: Arena
    player: Policy
    subject: str | None
    """What an error is said to be about: the game, if there are several."""


class _Round(NamedTuple):
    """What a worker is asked to play."""

    seat: int
    deals: Array
    keep_moves: bool


class _Task:
    """One policy's games in one match, cut into rounds: a batch, or one game of a policy that is not batched."""

    def __init__(self, match: Match, index: int, journal: Journal, keep_moves: bool, is_one_of_several: bool) -> None:
        self.match = match
        self.player = match.players[index]
        self.seat = _Seat(match.arena, self.player, match.arena.game.name if is_one_of_several else None)
        self.title = printable(f"{match.arena.game.name}: {self.player.name}")
        self._keep_moves = keep_moves
        self._size = len(cut_into_batches(match.deals)[0]) if self.player.batched else 1
        self._firsts = range(0, len(match.deals), self._size)
        self._saved = resuming.SavedRounds(journal, match, index)
        with naming(self.seat.subject):
            self._rounds = self._saved.restore(self._size, keep_moves)
        self.to_play = [first for first in self._firsts if first not in self._rounds]
        """The index of the first deal of each round that the journal lacked."""

    @property
    def is_done(self) -> bool:
        return len(self._rounds) == len(self._firsts)

    @property
    def deals_to_play(self) -> int:
        return sum(len(self.deals_from(first)) for first in self.to_play)

    def deals_from(self, first: int) -> Array:
        return self.match.deals[first : first + self._size]

    def keeps_moves_from(self, first: int) -> bool:
        return self._keep_moves or first < SHOWN_GAMES

    def add(self, first: int, played: Played) -> None:
        self._rounds[first] = played
        self._saved.add(first, played)

    def score(self) -> str:
        wins = sum(int(played.outcomes["won"].sum()) for played in self._rounds.values())
        deals = len(self.match.deals)
        return f"{self.title} won {wins:,} of {deals:,} ({wins / deals:.2%})"

    def entry(self) -> Entry:
        rounds = [self._rounds[first] for first in self._firsts]
        with_moves = itertools.takewhile(lambda played: played.actions is not None, rounds)
        lines = itertools.chain.from_iterable(played.lines() for played in with_moves)
        played = Played.join(rounds)
        if self._keep_moves:
            return Entry.of(self.player, played, played.lines())
        if self.player.batched:
            played.actions = None
        return Entry.of(self.player, played, [line.copy() for line in itertools.islice(lines, SHOWN_GAMES)])


def _play(tasks: Sequence[_Task], workers: int, ray: str | None) -> Generator[tuple[_Task, int, Played], None, None]:
    """Yield each round as it ends. All games share one set of workers."""
    travelling = [task for task in tasks if task.player.concurrency == 1 and task.to_play]
    rounds = [(seat, task, first) for seat, task in enumerate(travelling) for first in task.to_play]
    seats = [task.seat for task in travelling]
    work = compiling_ahead(functools.partial(_play_round, seats), [(seat.arena, seat.player) for seat in seats])
    jobs = (_Round(seat, task.deals_from(first), task.keeps_moves_from(first)) for seat, task, first in rounds)
    # A round is work enough, and a bundle that suits a quick policy would leave a slow one to a single worker.
    with closing(as_finished(work, jobs, workers, ray, bundled=False)) as finished:
        for index, played in finished:
            _, task, first = rounds[index]
            yield task, first, played
    for task in tasks:
        if task.player.concurrency > 1:
            with naming(task.seat.subject):
                yield from _play_on_threads(task)


def _play_round(seats: list[_Seat], job: _Round) -> Played:
    arena, policy, subject = seats[job.seat]
    with naming(subject):
        return play_batch(arena, policy, job.deals, keep_moves=job.keep_moves)


def _play_on_threads(task: _Task) -> Iterator[tuple[_Task, int, Played]]:
    stop = threading.Event()

    def play(first: int) -> tuple[_Task, int, Played]:
        return task, first, play_game(task.match.arena, task.player, task.deals_from(first).item(), stop)

    try:
        yield from on_threads(play, task.to_play, task.player.concurrency)
    finally:
        stop.set()


def _evaluation(match: Match, entries: list[Entry]) -> Evaluation:
    loops = [note for entry in entries if (note := _on_looping(match.arena, entry))]
    return Evaluation(match.arena, match.deals, entries, entries[match.baseline], match.notes + loops, match.verdicts)


def _on_looping(arena: Arena, entry: Entry) -> str | None:
    """For a user's policy that plays most of its games up to a cap that is no lower than the game's own."""
    policy = entry.policy
    looped = int((entry.outcomes["truncated"] & (entry.played.illegal < entry.outcomes["moves"])).sum())
    if (
        policy is None
        or policy.is_built_in
        or arena.max_steps < arena.game.step_cap(arena.options)
        or looped * 2 <= len(entry.played)
    ):
        return None
    remedies = []
    if not policy.mask_repeats:
        remedies.append("mask_repeats=true, which forbids moves that repeat a position")
    if entry.settings.get("sample") is False:
        remedies.append("sample=true, which draws each move by its probability")
    advice = f"End its spec in {', or in '.join(remedies)}." if remedies else "It may answer RESIGN when it is stuck."
    return f"{entry.name} loops: {looped:,} of its {len(entry.played):,} games ended at the cap. {advice}"
