"""The shipped verdicts of the first test deals, one letter for each.

`python -m solitaire_agents.solvers.verdicts GAME WORKERS [OPTION=VALUE]...` rebuilds the file of those rules.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np

from solitaire_agents import games
from solitaire_agents.games import strategy_for
from solitaire_agents.search.solution import LOST, UNKNOWN, WON
from solitaire_agents.solvers.jobs import budget_for, solve
from solitaire_agents.support.settings import key_values
from solitaire_agents.support.stored import read_json, write_json
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import Game
from solitaire_envs.core.identity import Identity, identity_of
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Array
from solitaire_envs.registry import bundled_game, find_game

LETTERS = {WON: "w", LOST: "l", UNKNOWN: "?"}
NOT_COVERED = ""
_FAMILY_FOLDERS = sorted(path.parent for path in Path(games.__file__).parent.glob("*/verdicts"))
_DEALS = 10_000
_DEALS_OF_A_DESCRIBED_GAME = 2_000


def shipped_verdicts(game: Game, options: Options, deals: Array) -> Array:
    """The letter of each deal under these rules, or NOT_COVERED."""
    letters = np.full(len(deals), NOT_COVERED, "U1")
    if path := _file_for(game, options):
        stored = read_json(path)["verdicts"]
        covered = (deals >= 1) & (deals <= len(stored))
        letters[covered] = np.array(list(stored))[deals[covered] - 1]
    return letters


def _file_for(game: Game, options: Options) -> Path | None:
    """The one whose verdicts are for these rules, under any name. The solver sees every card in any case."""
    rules = identity_of(game, options, seeing_all=True)
    folders = [strategy_for(game).folder, *_FAMILY_FOLDERS]
    return next((_files_in(folder)[rules] for folder in folders if folder and rules in _files_in(folder)), None)


@cache
def _files_in(folder: Path) -> dict[Identity, Path]:
    files = {}
    for path in sorted(folder.glob("verdicts/*.json")):
        header = read_json(path)
        if game := bundled_game(header["game"]):
            files[identity_of(game, header["options"], seeing_all=True)] = path
    return files


def _file_name(game: Game, options: Options) -> str:
    """After the game, and the options that are not at their defaults."""
    changed = [
        f"-{name}={value}".lower()
        for name, value in game.resolve(options).items()
        if name != game.open_option and value != game.options[name]
    ]
    return f"{game.name}{''.join(changed)}.json"


def rebuild(game: Game, workers: int, options: Options) -> None:
    """A file that exists keeps its deals and its budget."""
    folder = strategy_for(game).folder
    if folder is None or bundled_game(game.name) is not game:
        raise InputError(f"{game.title} has no folder for its verdicts.")
    path = folder / "verdicts" / _file_name(game, options)
    deals = _DEALS_OF_A_DESCRIBED_GAME if game.description else _DEALS
    nodes = budget_for(game, None)
    if path.exists():
        shipped = read_json(path)
        deals = len(shipped["verdicts"])
        nodes = budget_for(game, shipped.get("nodes"))
    results = solve(game, f"test:{deals}", options=options, nodes=nodes, workers=workers)
    header = {"game": game.name, "options": game.resolve(options), "deals": f"1-{deals}"}
    path.parent.mkdir(exist_ok=True)
    letters = "".join(LETTERS[result["verdict"]] for result in results)
    write_json(path, header | {"nodes": nodes, "verdicts": letters})
    _files_in.cache_clear()


if __name__ == "__main__":
    rebuild(find_game(sys.argv[1]), int(sys.argv[2]), key_values(sys.argv[3:]))
