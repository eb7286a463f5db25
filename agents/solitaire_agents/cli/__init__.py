"""The command line. It only parses and prints, and each command imports what it needs when it runs."""

from typing import Annotated

import typer

from solitaire_agents import __version__
from solitaire_agents.cli import benchmarking, compiling, listing, puzzling, reviewing, solving, training, watching
from solitaire_agents.cli.common import reporting_errors

app = typer.Typer(
    help="Solitaire for reinforcement learning: train agents, compare them on fixed deals, and watch them play.",
    epilog="Example: solitaire-rl evaluate aces_up",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name, _command, _example in (
    ("train", training.train, "train lucky_piles --out runs/mine --set learning_rate=1e-3"),
    ("evaluate", benchmarking.evaluate, "evaluate aces_up --policy mine.py:policy --deals test:10000"),
    ("compare", benchmarking.compare, "compare monday.json tuesday.json --table results.tex"),
    ("review", reviewing.review, "review golf --policy heuristic --deals test:1000"),
    ("solve", solving.solve, "solve lucky_piles --deals test:1000 --json verdicts.json"),
    ("play", watching.play, "play aces_up --deal 42"),
    ("serve", watching.serve, "serve pyramid"),
    ("replay", watching.replay, "replay lucky_piles --deal 7 --policy pretrained --out game.gif"),
    ("export", watching.export, "export aces_up aces_up/heuristic-v0 --policy heuristic"),
    ("puzzles", puzzling.puzzles, "puzzles seen --count 1000 --length 10 --out train.jsonl"),
    ("compile", compiling.compile_games, "compile klondike,spider"),
    ("list", listing.list_all, "list pyramid"),
):
    app.command(_name, epilog=f"\b\nExample:\n  solitaire-rl {_example}")(reporting_errors(_command))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"solitaire-rl {__version__}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main(args: list[str] | None = None) -> None:
    app(args, prog_name="solitaire-rl")
