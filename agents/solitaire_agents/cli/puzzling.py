"""`puzzles`."""

from pathlib import Path
from typing import Annotated

import typer

from solitaire_agents.cli.common import Deals, Workers, journal_for, sources_of

_COUNT = 100
_LENGTH = 10


def puzzles(
    source: Annotated[
        str, typer.Argument(metavar="GAMES|FILE", help="Games to make puzzles of; a .jsonl file of them; or test.")
    ],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the puzzles as JSON lines.")] = None,
    count: Annotated[int | None, typer.Option(help=f"How many to make. By default, {_COUNT}.")] = None,
    kind: Annotated[str | None, typer.Option(metavar="finish|choose", help="By default, finish.")] = None,
    length: Annotated[
        list[int] | None, typer.Option(help=f"Moves of a solution; by default, {_LENGTH}. Repeatable.")
    ] = None,
    deals: Deals = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the puzzles, and the policies that use chance.")] = 0,
    workers: Workers = 1,
    policy: Annotated[list[str] | None, typer.Option(metavar="SPEC", help="A text policy. Repeatable.")] = None,
    json: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the scores and each reply.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the job that --json names.")] = False,
) -> None:
    """Make tasks of one turn for language models, or score text policies on them."""
    from solitaire_agents.policies.specs import files_of
    from solitaire_agents.puzzles.examining import Examination
    from solitaire_agents.puzzles.files import is_puzzle_file, load_puzzles, write_puzzles
    from solitaire_agents.puzzles.making import make_puzzles
    from solitaire_agents.support.stored import write_json
    from solitaire_envs.core.errors import InputError
    from solitaire_envs.core.files import check_outputs

    inputs = [source, deals, *sources_of(source), *(file for spec in policy or () for file in files_of(spec))]
    partial = journal_for([json], inputs, resume)
    check_outputs([out, json, partial], inputs)
    json = json and json.absolute()  # a policy may change the working folder
    if not is_puzzle_file(source):
        wanted = (_COUNT if count is None else count), (kind or "finish").lower(), length or _LENGTH
        made = make_puzzles(source, *wanted, seed, deals=deals, workers=workers)
    elif count is not None or kind or length or deals:
        raise InputError(f"--count, --kind, --length and --deals are for making puzzles, and {source} holds its own.")
    else:
        made = load_puzzles(source)
    if out:
        write_puzzles(out, made)
        print(f"Wrote {len(made):,} puzzles to {out}.")
    if policy or json or not out:
        examination = Examination(made, policy or (), seed)
        with examination.journal(partial, resume) as journal:
            scores = examination.run(journal)
            print(scores)
            if json:
                write_json(json, scores.to_dict())
