"""The results of `evaluate`, as earlier releases wrote them."""

import base64
import zlib
from typing import Any

from solitaire_envs.core.deals import stored_deals

ZERO_IF_LEFT_OUT = ("illegal", "resigned")
"""Up to release 0.2.0, a CSV had these columns only where they could be other than zero."""
_UNSTATED_OF_A_GAME: dict[str, Any] = {
    "description": None,
    "on_illegal": "raise",
    "head_to_head": [],
    "outcomes": None,
    "verdicts": None,
}
_UNSTATED_OF_A_TRAINING: dict[str, Any] = {
    "options": {},
    "curve_deals": None,
    "curve_games": [],
    "heuristic_win_rate": None,
}


def upgraded_result(content: dict[str, Any], file_name: str) -> dict[str, Any]:
    """The result of one game. Its `outcomes` are None if they were not stored: they are then in its CSV alone."""
    game: dict[str, Any] = _UNSTATED_OF_A_GAME | content
    game["results"] = [_upgraded_policy(game, result, file_name) for result in game["results"]]
    if game["outcomes"]:
        game["outcomes"] = {name: _upgraded_columns(game, columns) for name, columns in game["outcomes"].items()}
    return game


def _upgraded_columns(game: dict[str, Any], columns: dict[str, str]) -> dict[str, str]:
    columns = {"cards_cleared" if name == "cleared" else name: column for name, column in columns.items()}
    if "resigned" not in columns:  # in release 0.1.0 no policy could
        zeros = bytes(len(stored_deals(game["deals"])))
        columns["resigned"] = base64.b64encode(zlib.compress(zeros)).decode()
    return columns


def _upgraded_policy(game: dict[str, Any], result: dict[str, Any], file_name: str) -> dict[str, Any]:
    """No game counts as held out where the file does not say so."""
    training = result["training"] if "training" in result else _training_of_a_seed(game, result["policy"], file_name)
    if training:
        training = _UNSTATED_OF_A_TRAINING | training | {"game": training.get("game") or game["game"]}
    trained_on = [game["game"]] if training and training["game"] == game["game"] else []
    return {"usage": None, "group": None, "trained_on": trained_on, "held_out": []} | result | {"training": training}


def _training_of_a_seed(game: dict[str, Any], policy: str, file_name: str) -> dict[str, Any] | None:
    """The first results said only which runs belong together."""
    for number, method in enumerate(game["recipes"]):
        seed = dict(zip(method["policies"], method["seeds"], strict=False)).get(policy)
        if seed is not None:
            return {"recipe": f"{file_name}, recipe {number}", "seed": seed, "curve": [], "options": game["options"]}
    return None
