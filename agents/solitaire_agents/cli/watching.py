"""`play`, `serve`, `replay` and `export`."""

import contextlib
import os
import secrets
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from solitaire_agents.cli.common import GameName, PolicySeed, RuleOptions
from solitaire_agents.support.settings import key_values

PolicySpec = Annotated[str, typer.Option(metavar="SPEC", help="A policy, or `solver`.")]

_EXPORTED_POLICY = "heuristic"


def play(
    game: GameName,
    deal: Annotated[int | None, typer.Option(help="By default, a random one.")] = None,
    option: RuleOptions = None,
    policy: Annotated[str | None, typer.Option(metavar="SPEC", help="Who gives hints.")] = None,
) -> None:
    """Play a game in the terminal."""
    from solitaire_agents.evaluation.planning import default_policies
    from solitaire_agents.playing.replay import SOLVER, Replay
    from solitaire_agents.watching.players import load_player
    from solitaire_agents.watching.terminal import TerminalGame
    from solitaire_envs.core.deals import SUITES
    from solitaire_envs.registry import find_game

    with contextlib.suppress(ImportError):
        import readline  # noqa: F401 (gives `input` line editing, where the platform has it)

    chosen = find_game(game)
    options = load_player(chosen, key_values(option), policy or SOLVER)[1].options
    start = Replay(chosen, options, secrets.choice(SUITES["test"]) if deal is None else deal)
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    terminal = TerminalGame(start, policy or default_policies(chosen, options)[-1], colour)
    print(terminal.welcome())
    with contextlib.suppress(EOFError):
        while (line := input("> ")).strip().lower() not in ("q", "quit", "exit"):
            if not sys.stdin.isatty():
                print(line)
            print(terminal.answer(line))
    print()


def serve(
    game: Annotated[
        str | None, typer.Argument(metavar="[GAME]", help="The game that opens first, or your own file.toml.")
    ] = None,
    option: RuleOptions = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 8052,
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="This machine's address, to let others in by a secret link.")
    ] = None,
    study: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Let each visitor play --deals once, with no help.")
    ] = None,
    deals: Annotated[str | None, typer.Option(metavar="SPEC", help="Those of a new study, such as test:20.")] = None,
) -> None:
    """Play in a browser, or measure people on fixed deals."""
    from solitaire_agents.watching.serving.server import serving

    with serving(game, key_values(option), host, port, study, deals) as server:
        print(f"The table is at {server.address}\nCtrl-C closes it. Every game is kept.", flush=True)
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it too stops the workers in good order
        server.run()


def replay(
    game: Annotated[
        str,
        typer.Argument(
            metavar="GAME", help="A game, its .toml file, a record, a file of `evaluate --games`, or a study's folder."
        ),
    ],
    deal: Annotated[int | None, typer.Option(help="The deal to play, or to find in the file.")] = None,
    policy: Annotated[
        str | None, typer.Option(metavar="SPEC", help="A policy, or `solver`. By default, heuristic.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="A .gif, .html or .json file; else text.")] = None,
    option: RuleOptions = None,
    seed: PolicySeed = 0,
    nodes: Annotated[
        int | None, typer.Option(help="The solver's budget for a position, in its own play or to find the losing move.")
    ] = None,
) -> None:
    """Show how a policy, or the solver, plays one deal."""
    from solitaire_agents.playing.records import SUFFIXES, read_replay
    from solitaire_agents.playing.studies import is_study
    from solitaire_agents.policies.specs import files_of
    from solitaire_agents.support.progress import working
    from solitaire_agents.watching.outputs import as_text, by_sentence, writer_for
    from solitaire_agents.watching.players import replay_of
    from solitaire_envs.core.errors import InputError, whole_number
    from solitaire_envs.core.files import check_outputs
    from solitaire_envs.registry import find_game

    if nodes is not None:
        whole_number("nodes", nodes)
    write = writer_for(out, nodes) if out else None
    check_outputs([out], [game, *files_of(policy)])
    target = out.absolute() if out else None  # a user's policy may change the folder
    if game.lower().endswith(SUFFIXES) or is_study(Path(game)):
        if option:
            raise InputError("A record has its own rules: leave out --option.")
        shown = read_replay(Path(game), deal, policy)
    elif deal is None:
        raise InputError("Name the deal to play, such as --deal 42.")
    else:
        with working(f"playing deal {deal}"):
            shown = replay_of(find_game(game), key_values(option), deal, policy or "heuristic", seed, nodes)
    with working("writing the replay"):  # the solver may look for the losing move
        if write and target:
            write(shown, target)
        told = by_sentence(f"{out}: {shown.ending()}") if out else as_text(shown, nodes)
    print(told)


def export(
    game: Annotated[
        str, typer.Argument(metavar="GAME", help="A game, its .toml file, a suite or a list, or a study's folder.")
    ],
    dataset: Annotated[str | None, typer.Argument(metavar="DATASET_ID", help="By default GAME/POLICY-v0.")] = None,
    policy: PolicySpec = _EXPORTED_POLICY,
    deals: Annotated[
        str | None, typer.Option(metavar="SPEC", help="Those of each game. By default, 1,000 training deals in all.")
    ] = None,
    option: RuleOptions = None,
    encoding: Annotated[
        str | None, typer.Option(help="Of the stored observations. By default features, or for several games menu.")
    ] = None,
    reward: Annotated[str, typer.Option(help="win or progress.")] = "win",
    seed: PolicySeed = 0,
) -> None:
    """Save a policy's games, the solver's wins or a study's games as a Minari dataset."""
    from solitaire_agents.playing.studies import is_study
    from solitaire_agents.watching.dataset import export_games, export_study
    from solitaire_envs.core.errors import InputError

    view: dict[str, Any] = {"encoding": encoding, "reward": reward}
    if not is_study(Path(game)):
        saved = export_games(dataset, game, key_values(option), deals, policy, seed, view)
    elif option or (policy, deals) != (_EXPORTED_POLICY, None):
        raise InputError("A study has its own rules, deals and players: leave out --option, --deals and --policy.")
    else:
        saved = export_study(dataset, Path(game), view)
    print(
        f"{saved.id}: {saved.total_episodes:,} games, {saved.total_steps:,} steps, in {saved.storage.data_path.parent}"
    )
