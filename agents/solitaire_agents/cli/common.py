"""What the commands share: arguments, and turning errors into messages."""

import functools
import os
import sys
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from solitaire_agents.support.screen import wrapped

GameName = Annotated[
    str, typer.Argument(metavar="GAME", help="A game's name or id; file.toml or file.py:name for your own.")
]
Deals = Annotated[
    str | None, typer.Option(metavar="SPEC", help="test, test:5000, validation:1000, 42, 1-1000, or a file.")
]
RuleOptions = Annotated[
    list[str] | None, typer.Option("--option", metavar="KEY=VALUE", help="A rule option. Repeatable.")
]
Workers = Annotated[int, typer.Option(min=1, help="Local processes.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on a Ray cluster; `local` starts one.")]
PolicySeed = Annotated[int, typer.Option(min=0, help="Seeds the policies that use chance.")]
Nodes = Annotated[int | None, typer.Option(help="The solver's budget for one search, in positions.")]


def sources_of(games: str) -> list[str]:
    """The files that a game, or a list of games, may name: as file.py:name, or as file.toml."""
    names = [name for game in (games, *games.split(",")) for name in (game.strip(), game.rpartition(":")[0])]
    return [os.path.expanduser(name) for name in names if name.lower().endswith((".py", ".toml"))]  # noqa: PTH111


def journal_for(outputs: Iterable[Path | None], inputs: Iterable[object], resume: bool) -> Path | None:
    """Check the outputs, and return the absolute path of their journal: one that lies beside any, or else a new one."""
    from solitaire_agents.support.journal import journal_beside
    from solitaire_envs.core.errors import InputError
    from solitaire_envs.core.files import check_outputs, is_stream

    outputs = list(outputs)
    inputs = list(inputs)
    check_outputs(outputs, inputs)
    journals = [journal_beside(path) for path in outputs if path and not is_stream(path)]
    if not journals:
        if resume:
            raise InputError("--resume needs an output file, such as --json FILE: finished games are saved beside it.")
        return None
    journal = next(filter(os.path.isfile, journals), journals[0])
    check_outputs([*outputs, journal], inputs)
    return journal.absolute()


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    from solitaire_envs.core.errors import printable

    print(wrapped(f"Warning: {printable(str(message))}"), file=sys.stderr)


def reporting_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Print bad input, warnings and Ctrl-C as plain messages. Any other exception is a bug, and keeps its traceback."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        from solitaire_envs.core.errors import InputError, abridged

        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                command(**arguments)
        except BrokenPipeError:
            raise
        except (InputError, OSError, MemoryError) as error:
            cause = f"Out of memory. {error}" if isinstance(error, MemoryError) else str(error)
            print(f"Error: {abridged(cause).rstrip()}", file=sys.stderr)
            raise typer.Exit(2) from None
        except KeyboardInterrupt as interrupt:
            print(f"\nInterrupted. {interrupt}", file=sys.stderr)
            raise typer.Exit(130) from None

    return run
