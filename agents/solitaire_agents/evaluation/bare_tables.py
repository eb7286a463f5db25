"""A result from a CSV alone, which records no rules: the user states them, and its games must fit."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from solitaire_agents.evaluation.outcome_table import GameRows
from solitaire_agents.evaluation.planning import arena_for
from solitaire_agents.evaluation.result import Evaluation
from solitaire_agents.evaluation.verdict_files import verdicts_for
from solitaire_agents.playing.arena import RAISE, Arena
from solitaire_agents.playing.outcomes import Entry, Played
from solitaire_agents.support.errors import naming
from solitaire_envs.core.errors import InputError, brief, one_of
from solitaire_envs.core.game import Game
from solitaire_envs.jit.compiling import Array
from solitaire_envs.registry import GAMES


class BareTable(Evaluation):
    """A CSV without its JSON. Its rules are those that the user stated."""


class Stated(NamedTuple):
    """What the user says of a CSV that has no JSON. Nothing is inferred from its rows."""

    options: Mapping[str, Any] | None
    max_steps: int | None
    on_illegal: str | None


def check_stated_rules(results: Sequence[Evaluation], stated: Stated) -> None:
    """Refuse what would have no effect."""
    if any(each is not None for each in stated) and not any(isinstance(each, BareTable) for each in results):
        raise InputError("Rules are stated only for a CSV without its JSON. These results record their own rules.")


def game_named(name: str) -> Game:
    """Only one that is registered: a result never makes us import or read another file."""
    if name not in GAMES:
        raise InputError(f"Unknown game {brief(name)}. For a game of your own, add --game FILE.toml or file.py:name.")
    return GAMES[name]


def bare_tables(path: Path, tables: dict[str, GameRows], wanted: Game | None, stated: Stated) -> list[Evaluation]:
    if wanted and wanted.name in tables:
        games = {wanted: tables[wanted.name]}
    else:
        with naming(path):
            games = {game_named(name): table for name, table in tables.items()}
    if stated.options is None:
        raise InputError(
            f"{path} does not record its rules, and no JSON of the same evaluation is beside it. Give that JSON too, "
            "or state the rules: --option KEY=VALUE, or --default-rules (in Python, options={...} or options={})."
        )
    for key in stated.options:
        one_of("option", key, [name for game in games for name in game.options])
    return [_bare_table(path, game, stated, table) for game, table in games.items()]


def _bare_table(path: Path, game: Game, stated: Stated, table: GameRows) -> BareTable:
    options = {key: value for key, value in (stated.options or {}).items() if key in game.options}
    arena = arena_for(game, options, stated.max_steps, 0, stated.on_illegal or RAISE)
    with naming(f"{path}, {game.name}"):
        _check_against(arena, Played.join(list(table.played.values())).outcomes)
    entries = [Entry(policy, played) for policy, played in table.played.items()]
    baseline = next((entry for entry in entries if entry.name == "heuristic"), entries[-1])
    note = f"{path} records neither the rules nor the policies' settings. The rules are taken to be as stated."
    return BareTable(arena, table.deals, entries, baseline, [note], verdicts_for(game, arena.options, table.deals))


def _check_against(arena: Arena, outcomes: Array) -> None:
    """Refuse games that cannot have been played on the stated terms."""
    steps = outcomes["moves"].astype(np.int64) + outcomes["illegal"]
    misfits = steps[np.where(outcomes["truncated"], steps != arena.max_steps, steps > arena.max_steps)]
    if len(misfits):
        raise InputError(
            f"A game that ended after {misfits[0]:,} steps does not fit a cap of {arena.max_steps:,}. "
            "State the cap of its evaluation: --max-steps N (in Python, max_steps=N)."
        )
    if arena.on_illegal == RAISE and outcomes["illegal"].any():
        raise InputError(
            "Some answers were illegal. State what followed: --on-illegal forfeit or ignore (in Python, on_illegal)."
        )
