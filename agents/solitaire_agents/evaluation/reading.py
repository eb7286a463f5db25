"""`load_result`: an `Evaluation` from the files that `evaluate` wrote. Reading them runs no code."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat

from solitaire_agents.evaluation import outcome_table, packing
from solitaire_agents.evaluation.bare_tables import Stated, bare_tables, check_stated_rules, game_named
from solitaire_agents.evaluation.outcome_table import GameRows, name_in_table
from solitaire_agents.evaluation.result import Evaluation, SuiteEvaluation, combined
from solitaire_agents.evaluation.study_result import study_result
from solitaire_agents.evaluation.verdict_files import best_known, verdicts_for
from solitaire_agents.migrations.results import upgraded_result
from solitaire_agents.playing.arena import Arena
from solitaire_agents.playing.outcomes import Entry, Played
from solitaire_agents.policies.history import History, Training
from solitaire_agents.support.errors import naming
from solitaire_agents.support.stored import checked, fields_of, read_json
from solitaire_envs.core.deals import stored_deals
from solitaire_envs.core.errors import InputError, unknown
from solitaire_envs.core.game import Game
from solitaire_envs.core.identity import identity_of
from solitaire_envs.jit.compiling import Array
from solitaire_envs.registry import GameSpec, find_game

_TABLES = ".csv", ".tsv", ".txt"
_Count = Annotated[int, Field(ge=0, le=2**62)]
_Rate = Annotated[float, Field(ge=0, le=1)]


class _Stored(BaseModel):
    """A part of a JSON result, as far as it is read."""

    model_config = ConfigDict(allow_inf_nan=False)


class _StoredTraining(_Stored):
    recipe: str
    seed: int
    curve: list[tuple[_Count, _Rate]]
    game: str
    options: dict[str, Any]
    curve_deals: str | None
    curve_games: list[str]
    heuristic_win_rate: _Rate | None


class _StoredMean(_Stored):
    mean: float


class _StoredPolicy(_Stored):
    policy: str
    policy_version: Any
    settings: dict[str, Any]
    wins: _Count
    moves: _StoredMean
    seconds_per_game: NonNegativeFloat | None
    usage: dict[str, _Count] | None
    group: str | None
    training: _StoredTraining | None
    trained_on: list[str]
    held_out: list[str]


class _StoredComparison(_Stored):
    policy: str


class _StoredHeadToHead(_Stored):
    policies: Annotated[list[str], Field(min_length=1)]
    opponents: Annotated[list[str], Field(min_length=1)]


class _StoredGame(_Stored):
    game: str
    description: dict[str, Any] | None
    env_id: str
    options: dict[str, Any]
    max_episode_steps: Annotated[_Count, Field(ge=1)]
    deals: str
    seed: _Count
    on_illegal: Literal["raise", "forfeit", "ignore"]
    results: list[_StoredPolicy]
    comparisons: list[_StoredComparison]
    head_to_head: list[_StoredHeadToHead]
    notes: list[str]
    outcomes: dict[str, dict[str, str]] | None
    verdicts: str | None


class _StoredSuite(_Stored):
    games: Annotated[list[_StoredGame], Field(min_length=1)]


def load_result(
    path: str | os.PathLike[str],
    game: GameSpec | None = None,
    *,
    options: Mapping[str, Any] | None = None,
    max_steps: int | None = None,
    on_illegal: str | None = None,
) -> Evaluation | SuiteEvaluation:
    """What `evaluate` saved with `--json` or `--csv`, less the moves.

    `game` chooses one game of several. A CSV without its JSON does not record its rules, so it needs `options`:
    the rule options that it was played with, or `{}` for the default rules. It also needs the `max_steps` and
    `on_illegal` of its evaluation, if those were given.
    """
    wanted = None if game is None else find_game(game)
    stated = Stated(options, max_steps, on_illegal)
    results = read_results(Path(path), (), wanted, stated)
    check_stated_rules(results, stated)
    if wanted is None:
        return combined(results)
    if (found := result_of(wanted, results)) is None:
        raise unknown(f"game in {path}", wanted.name, [each.arena.game.name for each in results])
    return found


def result_of(game: Game, results: Iterable[Evaluation]) -> Evaluation | None:
    """That of this game, under any name and options. One that also has its name comes first."""
    alike = [
        each
        for each in results
        if identity_of(game) in (identity_of(each.arena.game), identity_of(each.arena.game, each.arena.options))
    ]
    return min(alike, key=lambda each: each.arena.game.name != game.name, default=None)


def read_results(path: Path, others: Sequence[Path], wanted: Game | None, stated: Stated) -> list[Evaluation]:
    """One for each game. A JSON result and its CSV complete each other, if they lie side by side or among `others`.

    `wanted` and `stated` are what the user says of a CSV that has no JSON.
    """
    if path.is_dir():
        return [study_result(path)]
    if _is_table(path):
        tables = outcome_table.read(path)
        for partner in companions(path, others):
            with suppress(InputError):
                if results := _joined(partner, _read_games(partner), tables):
                    return results
        return bare_tables(path, tables, wanted, stated)
    games = _read_games(path)
    if all(stored.outcomes is not None for stored in games):
        return [_evaluation(path, stored, None) for stored in games]
    for partner in companions(path, others):
        if results := _joined(path, games, outcome_table.read(partner)):
            return results
    raise InputError(
        f"{path} does not hold each deal's outcome. "
        f"Give the CSV of the same evaluation too, or put it beside this file as {path.stem}.csv."
    )


def companions(path: Path, others: Iterable[Path] = ()) -> list[Path]:
    """The files of the other kind that may come from the same evaluation."""
    beside = path.parent / (path.stem + (".json" if _is_table(path) else ".csv"))
    return [each for each in (*others, beside) if _is_table(each) != _is_table(path) and each.is_file()]


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in _TABLES


def _read_games(path: Path) -> list[_StoredGame]:
    content = read_json(path)
    if "games" not in content and "comparisons" not in content:
        raise InputError(f"{path} is not a result that `evaluate` wrote.")
    with fields_of(path):
        games = [upgraded_result(each, path.name) for each in content.get("games", [content])]
    return (
        checked(_StoredSuite, {"games": games}, path).games
        if "games" in content
        else [checked(_StoredGame, games[0], path)]
    )


def _joined(path: Path, games: list[_StoredGame], tables: dict[str, GameRows]) -> list[Evaluation]:
    """The results with the tables' outcomes; or none, if the two come from different evaluations."""
    with naming(path):
        if not all(stored.game in tables and _agree(stored, tables[stored.game]) for stored in games):
            return []
    return [_evaluation(path, stored, tables[stored.game]) for stored in games]


def _agree(stored: _StoredGame, table: GameRows) -> bool:
    in_json = {name_in_table(each.policy): (each.wins, round(each.moves.mean, 6)) for each in stored.results}
    in_table = {
        name: (played.outcomes["won"].sum(), round(float(played.outcomes["moves"].mean()), 6))
        for name, played in table.played.items()
    }
    return in_json == in_table and np.array_equal(np.sort(stored_deals(stored.deals)), np.sort(table.deals))


def _evaluation(path: Path, stored: _StoredGame, table: GameRows | None) -> Evaluation:
    with naming(path):
        game = find_game(stored.description) if stored.description else game_named(stored.game)
        if game.description and not stored.description:  # a user's own code, from before a bundled game took its name
            raise InputError(f"Its {stored.game} is a game of your own. Add --game file.py:{stored.game}.")
        if stored.env_id != game.env_id:
            raise InputError(f"It was played in {stored.env_id}, and this release has {game.env_id}.")
        arena = Arena(game, game.resolve(stored.options), stored.max_episode_steps, stored.seed, stored.on_illegal)
        deals = stored_deals(stored.deals)
        verdicts = verdicts_for(game, arena.options, deals)
        if stored.verdicts is not None:
            verdicts = best_known(verdicts, packing.unpack_verdicts(stored.verdicts, len(deals)))
        entries = [_entry(arena, each, _played(stored, each.policy, deals, table)) for each in stored.results]
        compared = {each.policy for each in stored.comparisons}
        baselines = [entry for entry in entries if entry.name not in compared]
        if len(baselines) != 1:
            raise InputError("Its comparisons must leave out exactly one policy, the baseline.")
    sides = [each.policies for each in stored.head_to_head[:1]] + [each.opponents for each in stored.head_to_head]
    return Evaluation(arena, deals, entries, baselines[0], stored.notes, verdicts, sides)


def _played(stored: _StoredGame, policy: str, deals: Array, table: GameRows | None) -> Played:
    if stored.outcomes and policy in stored.outcomes:
        return packing.unpack_outcomes(stored.outcomes[policy], len(deals))
    if table is None:
        raise InputError(f"It lacks the outcomes of {policy}.")
    rows = table.deals.argsort()[deals.argsort().argsort()]
    return table.played[name_in_table(policy)].cut_to(rows)


def _entry(arena: Arena, result: _StoredPolicy, played: Played) -> Entry:
    played.usage = Counter(result.usage)
    training = _training(arena, result)
    return Entry(
        result.policy, played, result.seconds_per_game, result.policy_version, result.settings, result.group, training
    )


def _training(arena: Arena, result: _StoredPolicy) -> Training | None:
    if (known := result.training) is None:
        return None
    is_learned = bool(result.trained_on) if result.trained_on or result.held_out else None
    return Training(
        game=known.game,
        options=known.options,
        recipe=known.recipe,
        seed=known.seed,
        curve=tuple(known.curve),
        curve_deals=known.curve_deals,
        curve_games=tuple(known.curve_games),
        heuristic_win_rate=known.heuristic_win_rate,
        history=History.stating(arena.game, arena.options, is_learned),
    )
