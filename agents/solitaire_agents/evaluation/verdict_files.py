"""The solver's verdicts on the deals of an evaluation: the shipped ones, and those in files that `solve` wrote."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from solitaire_agents.search.solution import UNKNOWN
from solitaire_agents.solvers.verdicts import LETTERS, NOT_COVERED, shipped_verdicts
from solitaire_agents.support.errors import naming
from solitaire_agents.support.stored import checked, read_json
from solitaire_agents.support.tables import describe_rules
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import Game
from solitaire_envs.core.identity import Identity, identity_of, translated
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Array
from solitaire_envs.registry import GAMES, find_game

_ADVICE = "Give a file that `solve --deals SPEC --json` wrote."


class _StoredVerdict(BaseModel):
    deal: int
    verdict: Literal["won", "lost", "unknown"]


class _StoredVerdicts(BaseModel):
    game: str
    description: dict[str, Any] | None = None
    options: dict[str, Any]
    results: list[_StoredVerdict]


class VerdictFile(NamedTuple):
    path: Path
    game: Game
    options: Options
    letters: dict[int, str]
    """By deal."""

    @property
    def identity(self) -> Identity:
        """The solver sees every card, whether or not an option shows them."""
        return identity_of(self.game, self.options, seeing_all=True)

    def is_of(self, game: Game) -> bool:
        """Under any name, and perhaps under other options."""
        return identity_of(game, seeing_all=True) in (self.identity, identity_of(self.game, seeing_all=True))


def read_verdict_files(paths: Any, games: Sequence[Game]) -> list[VerdictFile]:
    """`paths` is None, one path or several. Each file must be of one of the `games`."""
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths or []
    return [_read(Path(path), games) for path in listed]


def _read(path: Path, games: Sequence[Game]) -> VerdictFile:
    content = read_json(path)
    if "policy" in content:
        raise InputError(f"{path} is a review, which holds only the deals that a policy lost. {_ADVICE}")
    if "comparisons" in content or "deals" not in content:
        raise InputError(f"{path} holds no verdicts on deals. {_ADVICE}")
    stored = checked(_StoredVerdicts, content, path)
    namesake = next((game for game in games if game.name == stored.game), None)
    with naming(path):
        game = find_game(stored.description) if stored.description else namesake or GAMES.get(stored.game)
    if game and bool(game.description) == bool(stored.description):
        letters = {each.deal: LETTERS[each.verdict] for each in stored.results}
        file = VerdictFile(path, game, game.resolve(stored.options), letters)
        if any(map(file.is_of, games)):
            return file
    if namesake:
        raise InputError(f"{path} holds verdicts of another description of {stored.game}.")
    raise InputError(f"{path} holds verdicts of {stored.game}, not of {' or '.join(game.name for game in games)}.")


def verdicts_for(game: Game, options: Options, deals: Array, files: Sequence[VerdictFile] = ()) -> Array:
    """A letter for each deal, or NOT_COVERED."""
    letters = shipped_verdicts(game, options, deals)
    for file in files:
        if file.identity != identity_of(game, options, seeing_all=True):
            if file.is_of(game):
                theirs = translated(file.options, file.game, game)
                other = {
                    key: value for key, value in theirs.items() if value != options[key] and key != game.open_option
                }
                raise InputError(f"{file.path} holds verdicts under other rules: {describe_rules(other)}.")
            continue
        given = np.array([file.letters.get(deal, NOT_COVERED) for deal in deals.tolist()], "U1")
        if (given == NOT_COVERED).all():
            raise InputError(f"{file.path} has a verdict on none of these deals.")
        letters = best_known(letters, given)
    return letters


def best_known(first: Array, second: Array) -> Array:
    """Two rows of letters as one. A decision beats `unknown`, which beats nothing."""
    undecided = (first == NOT_COVERED) | (first == LETTERS[UNKNOWN])
    return np.where(undecided & (second != NOT_COVERED), second, first)
