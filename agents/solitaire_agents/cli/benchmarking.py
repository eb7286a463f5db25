"""`evaluate` and `compare`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from solitaire_agents.cli.common import Deals, PolicySeed, Ray, RuleOptions, Workers, journal_for, sources_of
from solitaire_agents.support.settings import key_values

if TYPE_CHECKING:
    from solitaire_agents.evaluation.result import Result

JsonFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the figures and each deal's outcome.")]
TableFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write the tables as .md, or one for a paper as .tex.")
]
ReportFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Write an HTML report.")]
Labels = Annotated[
    list[str] | None, typer.Option(metavar="NAME=LABEL", help="Rename a policy, or a folder of runs. Repeatable.")
]
Outputs = Mapping[str, Path | None]


def evaluate(
    game: Annotated[
        str,
        typer.Argument(
            metavar="GAME", help="A name, id or file.toml; several, parted by commas; or seen, unseen or all."
        ),
    ],
    policy: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="Repeatable. See `solitaire-rl list policies`.")
    ] = None,
    baseline: Annotated[str | None, typer.Option(metavar="SPEC", help="Plays too. By default, heuristic.")] = None,
    deals: Deals = None,
    option: RuleOptions = None,
    max_steps: Annotated[int | None, typer.Option(help="The step cap, if not the game's own.")] = None,
    seed: PolicySeed = 0,
    on_illegal: Annotated[
        str, typer.Option(metavar="raise|forfeit|ignore", help="Stop; lose that game; or use up a step.")
    ] = "raise",
    verdicts: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="What `solve --json` wrote for these deals. Repeatable.")
    ] = None,
    workers: Workers = 1,
    ray: Ray = None,
    json: JsonFile = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a row for each deal and policy.")] = None,
    games: Annotated[Path | None, typer.Option(metavar="FILE", help="Write each game's moves as JSON lines.")] = None,
    table: TableFile = None,
    report: ReportFile = None,
    label: Labels = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the same command after it stopped.")] = False,
) -> None:
    """Compare policies on the same deals, under the same rules."""
    from solitaire_agents.evaluation.labels import new_names, parse_labels
    from solitaire_agents.evaluation.planning import plan
    from solitaire_agents.evaluation.result import combined
    from solitaire_agents.evaluation.running import journal_of, run
    from solitaire_agents.policies.specs import files_of
    from solitaire_agents.support.progress import working
    from solitaire_envs.core.files import check_outputs
    from solitaire_envs.registry import find_games

    outputs = {"json": json, "csv": csv, "games": games, "table": table, "report": report}
    inputs = [deals, *(verdicts or ()), *sources_of(game), *files_of(game)]
    _check(outputs, inputs)
    partial = journal_for(outputs.values(), inputs, resume)
    outputs = {kind: path and path.absolute() for kind, path in outputs.items()}  # a policy may change folder
    labels = parse_labels(label)
    with working("loading the games and policies"):
        matches = plan(
            find_games(game),
            policy,
            deals,
            baseline=baseline,
            options=key_values(option),
            max_steps=max_steps,
            seed=seed,
            on_illegal=on_illegal.lower(),
            verdicts=verdicts,
        )
    new_names((player.name for match in matches for player in match.players), labels)  # refuses a wrong one early
    check_outputs([*outputs.values(), partial], [file for player in matches[0].players for file in player.files])
    with journal_of(partial, matches, resume) as journal:
        result = combined(run(matches, journal, games is not None, workers, ray, announce=True))
        _deliver(result.labelled(labels), outputs)


def compare(
    results: Annotated[
        list[Path],
        typer.Argument(metavar="RESULT...", help="Files of `evaluate --json` or `--csv`, or a study's folder."),
    ],
    baseline: Annotated[str | None, typer.Option(metavar="NAME", help="By default, the first result's.")] = None,
    game: Annotated[str | None, typer.Option(help="Only this game; file.py:name for your own.")] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="A rule option of a CSV without its JSON. Repeatable.")
    ] = None,
    default_rules: Annotated[
        bool, typer.Option("--default-rules", help="A CSV without its JSON was played under the default rules.")
    ] = False,
    max_steps: Annotated[int | None, typer.Option(help="The step cap of such a CSV, if not the game's own.")] = None,
    on_illegal: Annotated[
        str | None, typer.Option(metavar="forfeit|ignore", help="What followed an illegal move in such a CSV.")
    ] = None,
    json: JsonFile = None,
    table: TableFile = None,
    report: ReportFile = None,
    label: Labels = None,
) -> None:
    """Compare the policies of saved results, without playing again."""
    from solitaire_agents.evaluation.compare import compare as compare_results
    from solitaire_agents.evaluation.labels import parse_labels
    from solitaire_agents.evaluation.reading import companions
    from solitaire_agents.policies.specs import files_of
    from solitaire_agents.support.progress import working

    outputs = {"json": json, "table": table, "report": report}
    _check(outputs, [*results, *(other for path in results for other in companions(path)), *files_of(game)])
    options = key_values(option) if option or default_rules else None
    with working("reading the results"):
        result = compare_results(
            results,
            baseline,
            game=game,
            options=options,
            max_steps=max_steps,
            on_illegal=on_illegal and on_illegal.lower(),
        )
    _deliver(result.labelled(parse_labels(label)), outputs)


def _check(outputs: Outputs, inputs: Iterable[object]) -> None:
    from solitaire_agents.support.typesetting import typesetter_for
    from solitaire_envs.core.files import check_outputs

    check_outputs(outputs.values(), inputs)
    if table := outputs["table"]:
        typesetter_for(table)


def _deliver(result: "Result", outputs: Outputs) -> None:
    """Write every file that can be written, and print the table whatever became of them."""
    from solitaire_agents.support.progress import working
    from solitaire_envs.core.errors import InputError

    writers = {
        "json": result.save_json,
        "csv": result.save_csv,
        "games": result.save_games,
        "table": result.save_table,
        "report": result.save_report,
    }
    failures = []
    try:
        for kind, path in outputs.items():
            try:
                if path:
                    with working(f"writing {path.name}"):
                        writers[kind](path)
            except InputError as error:
                failures.append(str(error))
    finally:
        print(result)
    if failures:
        raise InputError(" ".join(failures))
