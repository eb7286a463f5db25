"""`review`: for each deal that a policy lost, the move that lost it."""

import functools
import os
import zlib
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from solitaire_agents.evaluation import resuming
from solitaire_agents.evaluation.planning import Match, player_and_arena
from solitaire_agents.evaluation.review_table import summarise_review
from solitaire_agents.evaluation.running import run
from solitaire_agents.playing.hindsight import describe_hindsight, look_back
from solitaire_agents.playing.outcomes import Entry
from solitaire_agents.playing.replay import Replay, counted_game
from solitaire_agents.solvers.jobs import budget_for
from solitaire_agents.solvers.verdicts import NOT_COVERED
from solitaire_agents.support import tables
from solitaire_agents.support.journal import Journal, Record, journalling
from solitaire_agents.support.parallel import as_finished
from solitaire_agents.support.progress import progress_bar
from solitaire_agents.support.stored import FORMAT, write_json
from solitaire_envs.core.deals import DealSpec, describe_deals, unique_deals
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.files import check_outputs
from solitaire_envs.core.game import Game
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Array
from solitaire_envs.registry import find_game
from solitaire_envs.telling.words import kind_of_move

_PART = "findings"


@dataclass(frozen=True, repr=False)
class Review:
    """Prints as tables, in a notebook too."""

    head: dict[str, Any]
    results: list[dict[str, Any]]
    """One for each lost deal. docs/review.md describes the fields."""

    def to_dict(self) -> dict[str, Any]:
        """The content of `--json`."""
        return {"format": FORMAT, **self.head, "results": self.results}

    def save_json(self, path: str | os.PathLike[str]) -> None:
        """Write the file of `review --json`."""
        write_json(Path(path), self.to_dict(), indent=None)

    def __repr__(self) -> str:
        return tables.as_text(summarise_review(self.to_dict()))

    def _repr_html_(self) -> str:
        return tables.as_html(summarise_review(self.to_dict()))


def review(
    game: Any,
    policy: Any,
    deals: DealSpec | None = None,
    *,
    options: Options | None = None,
    max_steps: int | None = None,
    seed: int = 0,
    nodes: int | None = None,
    workers: int = 1,
    ray: str | None = None,
    journal: str | os.PathLike[str] | None = None,
    resume: bool = False,
) -> Review:
    """Play the games that `evaluate` would, and ask the solver where each lost one went wrong.

    `policy` is a spec, a callable or an SB3 model. `nodes` is the solver's budget for one position.
    The file `journal` holds finished work until all is done, and `resume` goes on from it.
    """
    if resume and not journal:
        raise InputError("resume needs the journal of the review to continue.")
    path = Path(journal).absolute() if journal else None  # a policy may change the working folder
    job = ReviewJob(game, policy, deals, options, max_steps, seed, nodes)
    check_outputs([path], [deals, *job.match.players[0].files])
    with job.journal(path, resume) as saving:
        return job.run(saving, workers, ray)


class ReviewJob:
    """A review before it starts, from the arguments of `review`, which it checks."""

    def __init__(
        self,
        game: Any,
        policy: Any,
        deals: DealSpec | None,
        options: Options | None,
        max_steps: int | None,
        seed: int,
        nodes: int | None,
    ) -> None:
        game = find_game(game)
        numbers = unique_deals(game.default_deals if deals is None else deals)
        self.nodes = budget_for(game, nodes)
        player, arena = player_and_arena(game, policy, options, max_steps, seed)
        self.match = Match(arena, numbers, [player], 0, np.full(len(numbers), NOT_COVERED), [])

    def journal(self, path: Path | None, resume: bool) -> Any:
        """The context of its `Journal`."""
        terms = {self.match.arena.game.name: resuming.terms_of(self.match) | {"nodes": self.nodes}} if path else {}
        return journalling(path, "review", terms, resume)

    def run(self, journal: Journal, workers: int, ray: str | None) -> Review:
        """Play the games, and then look back on each lost one."""
        (evaluation,) = run([self.match], journal, True, workers, ray)
        (entry,) = evaluation.entries
        lines = entry.lines
        lost = np.flatnonzero(~entry.outcomes["won"]).tolist()
        # A finding holds only for the very moves that it is about, and the policy may have started afresh.
        findings = {i: saved["finding"] for i, saved in journal.read(_PART) if saved["moves"] == _checksum(lines[i])}
        rest = [index for index in lost if index not in findings]
        work = functools.partial(_review_game, self.match.arena.game, self.nodes)
        jobs = (self._job(entry, index) for index in rest)
        with closing(as_finished(work, jobs, workers, ray)) as finished, progress_bar() as bar:
            for place, finding in bar.track(finished, len(rest), description="reviewing"):
                index = rest[place]
                findings[index] = finding
                journal.try_to_add(Record(_PART, index, 0, {"moves": _checksum(lines[index]), "finding": finding}))
        return Review(self._head(), [findings[index] for index in lost])

    def _job(self, entry: Entry, index: int) -> dict[str, Any]:
        """The fields of a replay, but for the game, which a worker is sent only once."""
        replay = counted_game(self.match.arena, entry, index, self.match.deals[index], entry.lines[index])
        return {name: value for name, value in vars(replay).items() if name != "game"}

    def _head(self) -> dict[str, Any]:
        arena = self.match.arena
        (player,) = self.match.players
        return {
            "game": arena.game.name,
            "description": arena.game.description,
            "env_id": arena.game.env_id,
            "options": dict(arena.options),
            "max_episode_steps": arena.max_steps,
            "deals": describe_deals(self.match.deals),
            "seed": arena.seed,
            "nodes": self.nodes,
            "policy": player.name,
            "policy_version": player.version,
            "settings": player.settings(),
            "episodes": len(self.match.deals),
            "hindsight": arena.game.hides_cards(arena.options),
        }


def _checksum(line: Array) -> int:
    return zlib.crc32(line.tobytes())


def _review_game(game: Game, nodes: int, fields: dict[str, Any]) -> dict[str, Any]:
    replay = Replay(game, **fields)
    found = look_back(replay, nodes)

    def move(action: int) -> dict[str, str]:
        return {"move": replay.game.action_name(action), "kind": kind_of_move(replay.game, action)}

    return {
        "deal": replay.deal,
        "verdict": found.verdict,
        "losing_move": found.losing_move,
        "winnable_until": found.winnable_until,
        "moves": len(replay.actions),
        "ended": replay.how_it_ended(),
        "played": move(replay.actions[found.winnable_until or 0]) if found.is_exact else None,
        "better": move(found.winning_line[0]) if found.is_exact else None,
        "winning_line": list(map(replay.game.action_name, found.winning_line)),
        "words": describe_hindsight(replay, found),
    }
