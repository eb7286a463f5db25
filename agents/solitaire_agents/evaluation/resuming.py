"""Which of a journal's games an evaluation may keep: those of the same job, played by the same policy."""

import hashlib
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from solitaire_agents.evaluation.planning import Match
from solitaire_agents.migrations.journals import upgraded_round
from solitaire_agents.playing.arena import play_batch, play_game
from solitaire_agents.playing.outcomes import ACTION, OPTIONAL_FIELDS, Played
from solitaire_agents.policies.llm import LanguageModelPolicy
from solitaire_agents.policies.policy import Policy
from solitaire_agents.support.journal import Journal, Record
from solitaire_agents.support.stored import MALFORMED
from solitaire_envs.core.deals import describe_deals

# These settings decide how a player is reached, and not how it plays.
_MAY_CHANGE = ("concurrency", "base_url", "timeout", "max_retries", "api_key_env", "max_wait")
_GAMES_TO_CHECK = 64
_OPENINGS_TO_CHECK = 8
_STEPS_OF_AN_OPENING = 4


def terms_of(match: Match) -> dict[str, Any]:
    """What must be the same when a match is resumed."""
    arena = match.arena
    return {
        "description": arena.game.description,
        "options": dict(arena.options),
        "max_steps": arena.max_steps,
        "seed": arena.seed,
        "on_illegal": arena.on_illegal,
        "deals": describe_deals(match.deals),
        **who_is(match.players),
    }


def who_is(players: Sequence[Policy]) -> dict[str, Any]:
    """What tells each of them from any other."""
    return {
        "policies": [re.sub(rf",\s*({'|'.join(_MAY_CHANGE)})\s*=[^,]*", "", player.name) for player in players],
        "settings": [{k: v for k, v in player.settings().items() if k not in _MAY_CHANGE} for player in players],
        "weights": [_weights(player.files) for player in players],
    }


def _weights(files: tuple[Path, ...]) -> list[str]:
    """Code is left out, because mending the code that crashed is the usual reason to resume."""
    weights = [path for path in dict.fromkeys(files) if path.suffix.lower() != ".py"]
    return [hashlib.sha256(path.read_bytes()).hexdigest() for path in weights]


class SavedRounds:
    """One policy's rounds of one match in a journal, each under the index of its first deal."""

    def __init__(self, journal: Journal, match: Match, index: int) -> None:
        self._journal = journal
        self._match = match
        self._player = match.players[index]
        self._part = f"{match.arena.game.name}/{index}"

    def add(self, first: int, played: Played) -> None:
        """Save a round."""
        if self._journal.is_saving:
            content = _to_record(played) | {"version": self._player.version}
            self._journal.try_to_add(Record(self._part, first, len(played), content))

    def restore(self, size: int, with_moves: bool) -> dict[int, Played]:
        """The saved rounds of `size` games that are whole. None are left if the policy now plays otherwise."""
        rounds = {}
        versions = set()
        for first, record in self._journal.read(self._part):
            with suppress(*MALFORMED):
                played = _from_record(upgraded_round(record))
                is_whole = first % size == 0 and len(played) == len(self._match.deals[first : first + size])
                has_moves = played.actions is not None or not (with_moves or size == 1)
                if is_whole and has_moves:
                    versions.add(record["version"])
                    rounds[first] = played
        if not rounds or (versions == {self._player.version} and self._plays_as_before(rounds)):
            return rounds
        note = f"{self._player.name} no longer plays as it did in the saved games, so it starts afresh."
        if self._may_cost_money():
            note += f" Those games are kept in {self._journal.keep_a_copy()}."
        warnings.warn(note, stacklevel=2)
        self._journal.forget(self._part)
        return {}

    def _may_cost_money(self) -> bool:
        return self._player.reads_text or self._player.concurrency > 1

    def _plays_as_before(self, rounds: dict[int, Played]) -> bool:
        """No digest sees all that a user's policy reads, so it plays some of its games again."""
        if self._player.is_built_in or isinstance(self._player, LanguageModelPolicy):
            return True  # its version, or its model and settings, say who it is
        if self._may_cost_money():
            return self._opens_as_before(rounds)
        size = max(map(len, rounds.values()))
        for first in _evenly(list(rounds), max(_GAMES_TO_CHECK // size, 1)):
            then = rounds[first]
            deals = self._match.deals[first : first + len(then)]
            now = play_batch(self._match.arena, self._player, deals, keep_moves=then.actions is not None)
            if not now.ends_like(then).all() or not np.array_equal(now.actions, then.actions):  # type: ignore[arg-type]
                return False
        return True

    def _opens_as_before(self, rounds: dict[int, Played]) -> bool:
        """The cheap check. A player that does not even repeat itself cannot be checked, and keeps its games."""
        firsts = _evenly(list(rounds), _OPENINGS_TO_CHECK)
        openings = self._openings(firsts)
        saved = (rounds[first].lines()[0].tolist() for first in firsts)
        if all(now == then[: len(now) or 1] for now, then in zip(openings, saved, strict=True)):
            return True
        if openings == self._openings(firsts):
            return False
        warnings.warn(
            f"{self._player.name} does not repeat its own moves, so its saved games are kept unchecked.", stacklevel=2
        )
        return True

    def _openings(self, firsts: list[int]) -> list[list[int]]:
        deals = self._match.deals[firsts].tolist()
        games = (play_game(self._match.arena, self._player, deal, most_steps=_STEPS_OF_AN_OPENING) for deal in deals)
        return [played.lines()[0].tolist() for played in games]


def _evenly(items: list[int], most: int) -> list[int]:
    return items[:: max(len(items) // most, 1)][:most]


def _to_record(played: Played) -> dict[str, Any]:
    return {
        **{name: column.astype(int).tolist() for name, column in played.columns().items()},
        "seconds": played.seconds,
        "actions": None if played.actions is None else played.actions.tolist(),
        "replies": played.replies,
        "reasoning": played.reasoning,
        "usage": played.usage,
    }


def _from_record(record: dict[str, Any]) -> Played:
    played = Played.of_columns(record)
    if lacking := played.unrecorded.difference(OPTIONAL_FIELDS):
        raise KeyError(lacking)
    played.seconds = float(record["seconds"])
    played.replies = record["replies"]
    played.reasoning = record["reasoning"]
    played.usage = Counter(record["usage"])
    if record["actions"] is not None:
        played.actions = np.array(record["actions"], ACTION).reshape(played.outcomes["moves"].sum())
    return played
