"""Print the table of bundled descriptions that docs/descriptions.md holds."""

from tabulate import tabulate

from solitaire_envs.games.building import GAMES
from solitaire_envs.games.building.description import LANGUAGE


def row(game):
    keys = game.full
    piles = f"{sum(keys['piles'])} in {len(keys['piles'])}"
    if keys["face_down"]:
        piles += f", {sum(keys['face_down'])} down"
    others = [f"`{key}`" for key in LANGUAGE.flags if keys[key]]
    others += [f"`{key}={keys[key]}`" for key in ("suits", "cells", "filled_cells") if key in game.description]
    words = (keys[key] for key in ("build", "move", "empty", "stock", "foundations"))
    return f"`{game.env_id}`", keys["decks"], piles, *words, ", ".join(others)


def table():
    header = "Id", "Decks", "Cards in piles", "`build`", "`move`", "`empty`", "`stock`", "`foundations`", "Other keys"
    return tabulate(map(row, GAMES), header, "github")


if __name__ == "__main__":
    print(table())
