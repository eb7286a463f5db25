"""What the page is told of a game. It comes from the scene, so it holds no hidden card; nor the deal's number."""

from typing import Any

from solitaire_agents.playing.drawing import layouts_of
from solitaire_agents.playing.replay import RESIGNED
from solitaire_agents.support.tables import describe_rules
from solitaire_agents.watching.serving.gestures import dealing_actions, reach, targets_on
from solitaire_agents.watching.serving.sitting import Sitting
from solitaire_envs.core.game import Game
from solitaire_envs.core.options import Options
from solitaire_envs.telling.words import outcome


def view_of(sitting: Sitting) -> dict[str, Any]:
    """Each layout has three tables: the first, which keeps the height steady; the one before the last move; and now."""
    board = sitting.board
    game = board.game
    last = sitting.moves[-1] if sitting.moves else None
    scenes = [sitting.first.spots, (last.before if last else board).spots, last.marked_table() if last else board.spots]
    return {
        "layouts": layouts_of(scenes),
        "places": [{"name": spot.name, "kind": spot.zone.kind, "reach": reach(game, spot)} for spot in board.spots],
        "targets": {} if sitting.is_over else targets_on(board),
        "dealing": {game.action_name(action): action in board.legal for action in dealing_actions(game)},
        "moves": len(sitting.moves),
        "undone": len(sitting.undone),
        "made": f"{outcome(last)}." if last else "",
        "status": " ".join(
            [f"Cleared {board.episode.cleared} of {game.to_clear}.", *game.remarks(board.episode.state)]
        ),
        "ending": sitting.replay().ending() if sitting.is_over else "",
        "resigned": sitting.replay().ended == RESIGNED,
        "won": bool(board.episode.won),
    }


def rules_of(game: Game, options: Options) -> list[str]:
    """In words, a paragraph for each."""
    explained = game.explain(options).splitlines() if game.explain else []
    return [*explained, f"Options: {describe_rules(options)}."]
