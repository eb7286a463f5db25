"""The shipped verdicts of `test:10000`, one letter for each deal.

`python -m solitaire_agents.solvers.verdicts GAME WORKERS` rebuilds a game's file.
"""

import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from solitaire_agents.solvers.solution import LOST, UNKNOWN, WON
from solitaire_agents.stored import read_json, write_json
from solitaire_envs.compiling import Array
from solitaire_envs.game import Game
from solitaire_envs.registry import find_game

LETTERS = {WON: "w", LOST: "l", UNKNOWN: "?"}
NOT_COVERED = ""
_FOLDER, _DEALS = Path(__file__).parents[1] / "bundled" / "verdicts", 10_000


def shipped_verdicts(game: Game, options: Mapping[str, bool], deals: Array) -> Array:
    """The letter of each deal under these rules, or NOT_COVERED."""
    letters, path = np.full(len(deals), NOT_COVERED, "U1"), _FOLDER / f"{game.name}.json"
    if path.is_file():
        stored = read_json(path)
        # The solver sees the stock in any case.
        if all(options[name] == value for name, value in stored["options"].items() if name != "open_stock"):
            covered = (deals >= 1) & (deals <= len(stored["verdicts"]))
            letters[covered] = np.array(list(stored["verdicts"]))[deals[covered] - 1]
    return letters


def rebuild(game: Game, workers: int) -> None:
    from solitaire_agents.solvers.jobs import budget_for, solve

    letters = "".join(LETTERS[result["verdict"]] for result in solve(game, f"test:{_DEALS}", workers=workers))
    header = {
        "game": game.name,
        "options": dict(game.options),
        "deals": f"1-{_DEALS}",
        "nodes": budget_for(game, None),
    }
    write_json(_FOLDER / f"{game.name}.json", header | {"verdicts": letters})


if __name__ == "__main__":
    rebuild(find_game(sys.argv[1]), int(sys.argv[2]))
