"""`review`."""

from pathlib import Path
from typing import Annotated

import typer

from solitaire_agents.cli.common import (
    Deals,
    GameName,
    Nodes,
    PolicySeed,
    Ray,
    RuleOptions,
    Workers,
    journal_for,
    sources_of,
)
from solitaire_agents.support.settings import key_values


def review(
    game: GameName,
    policy: Annotated[str, typer.Option(metavar="SPEC", help="See `solitaire-rl list policies`.")],
    deals: Deals = None,
    option: RuleOptions = None,
    max_steps: Annotated[int | None, typer.Option(help="The step cap, if not the game's own.")] = None,
    seed: PolicySeed = 0,
    nodes: Nodes = None,
    workers: Workers = 1,
    ray: Ray = None,
    json: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the findings for each lost deal.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the job that --json names.")] = False,
) -> None:
    """Find the move by which a policy lost each deal that it could have won."""
    from solitaire_agents.evaluation.review import ReviewJob
    from solitaire_agents.policies.specs import files_of

    partial = journal_for([json], [deals, *sources_of(game), *files_of(policy)], resume)
    json = json and json.absolute()  # a policy may change the working folder
    job = ReviewJob(game, policy, deals, key_values(option), max_steps, seed, nodes)
    with job.journal(partial, resume) as journal:
        found = job.run(journal, workers, ray)
        print(found)
        if json:
            found.save_json(json)
