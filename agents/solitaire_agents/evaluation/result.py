"""A result, of one game or several: each deal's outcome for each policy, and the files that it can be saved as."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from solitaire_agents.evaluation import figures, outcome_table, packing, table
from solitaire_agents.evaluation.labels import new_names
from solitaire_agents.playing.arena import Arena
from solitaire_agents.playing.outcomes import FIELDS, Entry
from solitaire_agents.playing.replay import counted_game
from solitaire_agents.support import tables
from solitaire_agents.support.stored import FORMAT, versions, write_json
from solitaire_agents.support.typesetting import typesetter_for
from solitaire_envs.core.deals import describe_deals
from solitaire_envs.core.errors import InputError, one_of
from solitaire_envs.core.files import atomically, write_atomically
from solitaire_envs.jit.compiling import Array

__all__ = ["Evaluation", "Result", "SuiteEvaluation"]


class Result:
    """What `evaluate`, `compare` and `load_result` return. It prints as a table, in a notebook too."""

    @property
    def games(self) -> Sequence["Evaluation"]:
        """The result of each game."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """All figures, what is needed to repeat them, and the packed outcomes: the content of `--json`."""
        return _content_of(self.games)

    def labelled(self, labels: Mapping[str, str]) -> "Evaluation | SuiteEvaluation":
        """The same result under other names: `{"runs/sweep": "Ours"}` labels a policy, or the runs in a folder."""
        names = new_names((entry.name for each in self.games for entry in each.entries), labels)
        return combined([_renamed(each, names) for each in self.games])

    def save_json(self, path: str | Path) -> None:
        """Write what `load_result` and `compare` read."""
        write_result(Path(path), self.games)

    def save_csv(self, path: str | Path) -> None:
        """Write one row for each game, deal and policy."""
        write_csv(Path(path), self.games)

    def save_table(self, path: str | Path) -> None:
        """Write the tables as Markdown (.md), or one table for a paper as LaTeX (.tex)."""
        write_table(Path(path), self.games)

    def save_games(self, path: str | Path) -> None:
        """Write one replay record on each line. It needs `evaluate(..., keep_games=True)`."""
        write_games(Path(path), self.games)

    def save_report(self, path: str | Path) -> None:
        """Write one self-contained HTML page."""
        write_report(Path(path), self.games)

    def __repr__(self) -> str:
        return tables.as_text(summary_of(self.games))

    def _repr_html_(self) -> str:
        return tables.as_html(summary_of(self.games))


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Result):
    """The result of one game."""

    arena: Arena
    """The game, its rule options and the step cap."""
    deals: Array
    """The deals' numbers."""
    entries: list[Entry]
    """One for each policy."""
    baseline: Entry
    """The entry with which the others are compared."""
    notes: list[str]
    """Warnings, which every table repeats."""
    verdicts: Array
    """The solver's letter for each deal, where one is known."""
    sides: Sequence[figures.Side] = ()
    """From `compare`: the best policy, or seeds of a method, of each result. They are compared with each other."""

    @property
    def games(self) -> Sequence["Evaluation"]:
        """A list of this result alone."""
        return [self]

    @property
    def outcomes(self) -> dict[str, Array]:
        """For each policy, a record for each of the `deals`.

        Its fields are won, truncated, cards_cleared, moves, illegal, resigned and no_row.
        """
        return {entry.name: entry.outcomes.copy() for entry in self.entries}

    @property
    def resigned(self) -> dict[str, Array]:
        """For each policy, whether it gave up each of the `deals`."""
        return {entry.name: entry.outcomes["resigned"] for entry in self.entries}


class SuiteEvaluation(Result):
    """The result of several games. `result["yukon"]` is that of one of them."""

    def __init__(self, games: Sequence[Evaluation]) -> None:
        self._games = list(games)

    @property
    def games(self) -> Sequence[Evaluation]:
        """The result of each game."""
        return self._games

    @property
    def mean(self) -> dict[str, Any]:
        """The `results` and `comparisons` for the mean of the games' win rates, as in `--json`."""
        return _mean_of(self.games, list(map(_figures_of, self.games)))

    def __getitem__(self, name: str) -> Evaluation:
        by_name = {each.arena.game.name: each for each in self.games}
        return by_name[one_of("game", name, by_name)]

    def __iter__(self) -> Iterator[Evaluation]:
        return iter(self.games)


def combined(evaluations: Sequence[Evaluation]) -> Evaluation | SuiteEvaluation:
    return evaluations[0] if len(evaluations) == 1 else SuiteEvaluation(evaluations)


def _renamed(evaluation: Evaluation, names: Mapping[str, str]) -> Evaluation:
    entries = {entry: replace(entry, name=names[entry.name]) for entry in evaluation.entries}
    sides = [[names.get(name, name) for name in side] for side in evaluation.sides]
    return replace(evaluation, entries=list(entries.values()), baseline=entries[evaluation.baseline], sides=sides)


def _content_of(evaluations: Sequence[Evaluation]) -> dict[str, Any]:
    games = list(map(_figures_of, evaluations))
    for evaluation, content in zip(evaluations, games, strict=True):
        content["outcomes"] = {entry.name: packing.pack_outcomes(entry.played) for entry in evaluation.entries}
        content["verdicts"] = packing.pack_verdicts(evaluation.verdicts)
    return games[0] if len(games) == 1 else {"format": FORMAT, "games": games, "mean": _mean_of(evaluations, games)}


def _figures_of(evaluation: Evaluation) -> dict[str, Any]:
    arena = evaluation.arena
    return {
        "format": FORMAT,
        "game": arena.game.name,
        "description": arena.game.description,
        "env_id": arena.game.env_id,
        "options": dict(arena.options),
        "changed_options": {key: value for key, value in arena.options.items() if value != arena.game.options[key]},
        "max_episode_steps": arena.max_steps,
        "deals": describe_deals(evaluation.deals),
        "seed": arena.seed,
        "on_illegal": arena.on_illegal,
        "results": [figures.result(entry, arena, evaluation.verdicts) for entry in evaluation.entries],
        **figures.comparisons(_wins_in([evaluation]), evaluation.entries, evaluation.baseline.name, evaluation.sides),
        "ceiling": figures.ceiling(evaluation.deals, evaluation.verdicts, arena.game.hides_cards(arena.options)),
        "notes": evaluation.notes,
        "versions": versions(),
    }


def _mean_of(evaluations: Sequence[Evaluation], games: Sequence[figures.Figures]) -> dict[str, Any]:
    """Of the policies that played every game. It is empty unless all the games have the same baseline."""
    wins = _wins_in(evaluations)
    first = evaluations[0]
    if any(each.baseline.name != first.baseline.name for each in evaluations):
        return {"results": [], "best": None, "comparisons": [], "head_to_head": [], "recipes": []}
    entries = [entry for entry in first.entries if entry.name in wins.won]
    by_policy = [{result["policy"]: result for result in each["results"]} for each in games]
    return {
        "results": [figures.mean_result([each[entry.name] for each in by_policy], wins) for entry in entries],
        **figures.comparisons(wins, entries, first.baseline.name, first.sides),
    }


def _wins_in(evaluations: Sequence[Evaluation]) -> figures.Wins:
    outcomes = [{entry.name: entry.outcomes for entry in each.entries} for each in evaluations]
    everywhere = [name for name in outcomes[0] if all(name in each for each in outcomes)]
    won = {name: [each[name]["won"] for each in outcomes] for name in everywhere}
    return figures.Wins([each.deals for each in evaluations], won)


def summary_of(evaluations: Sequence[Evaluation]) -> tables.Summary:
    """One game's tables, or those over several games."""
    games = list(map(_figures_of, evaluations))
    return table.summarise(games[0]) if len(games) == 1 else table.summarise_suite(games, _mean_of(evaluations, games))


def write_result(path: Path, evaluations: Sequence[Evaluation]) -> None:
    write_json(path, _content_of(evaluations))


def write_table(path: Path, evaluations: Sequence[Evaluation]) -> None:
    write_atomically(path, typesetter_for(path)(summary_of(evaluations)))


def write_csv(path: Path, evaluations: Sequence[Evaluation]) -> None:
    blocks = [(each.arena.game.name, each.deals, entry) for each in evaluations for entry in each.entries]
    outcome_table.write(path, blocks)


def write_report(path: Path, evaluations: Sequence[Evaluation]) -> None:
    from solitaire_agents.evaluation.report import GameReport, report_page  # late, because it loads matplotlib

    sections = [
        GameReport(_figures_of(each), each.arena, each.deals, each.verdicts, each.entries) for each in evaluations
    ]
    mean = _mean_of(evaluations, [each.figures for each in sections]) if len(sections) > 1 else None
    write_atomically(path, report_page(sections, mean))


def write_games(path: Path, evaluations: Sequence[Evaluation]) -> None:
    if any(entry.played.actions is None for each in evaluations for entry in each.entries):
        raise InputError("This result does not hold the moves. Evaluate with keep_games=True.")
    with atomically(path) as draft, draft.open("w", encoding="utf-8") as file:
        for each in evaluations:
            for entry in each.entries:
                file.writelines(json.dumps(record) + "\n" for record in _records(each.arena, each.deals, entry))


def _records(arena: Arena, deals: Array, entry: Entry) -> Iterator[dict[str, Any]]:
    played = entry.played
    for game, line in enumerate(played.lines()):
        outcome = dict(zip(FIELDS, played.outcomes[game].item(), strict=True))
        record = counted_game(arena, entry, game, deals[game], line).record()
        record |= {name: value for name, value in outcome.items() if name != "moves"}  # which the record spells out
        if played.replies:
            record["replies"] = played.replies[game]
        if played.reasoning and any(played.reasoning[game]):
            record["reasoning"] = played.reasoning[game]
        yield record
