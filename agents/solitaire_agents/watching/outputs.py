"""A replay as a GIF, a web page, a record or text."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Dither

from solitaire_agents.evaluation.table import describe_rules
from solitaire_agents.pages import render
from solitaire_agents.watching.replay import Replay
from solitaire_envs.cards import card_face
from solitaire_envs.errors import one_of
from solitaire_envs.files import atomically, check_writable, write_atomically
from solitaire_envs.render.geometry import CARD_SIZE, arrange
from solitaire_envs.render.picture import draw_picture
from solitaire_envs.render.scene import FACE_DOWN, Spot, scene
from solitaire_envs.render.text import draw_text

_LISTED_CHOICES = 5


def writer_for(path: Path) -> Callable[[Replay, Path], None]:
    """The function that writes this kind of file. The path is checked now, before any work."""
    writers = {".gif": _write_gif, ".html": _write_page, ".json": Replay.save}
    writer = writers[one_of("file type", path.suffix.lower(), writers)]
    check_writable(path)
    return writer


def _scenes(replay: Replay) -> list[list[Spot]]:
    return [
        scene(replay.game, replay.options, batch.episodes[0].state, action)
        for batch, action in zip(replay.walk(), [None, *replay.actions], strict=True)
    ]


def as_text(replay: Replay) -> str:
    scenes, moves = _scenes(replay), " ".join(map(replay.game.action_name, replay.actions))
    return "\n".join([draw_text(scenes[0]), moves, "", draw_text(scenes[-1]), replay.ending()])


def _write_gif(replay: Replay, path: Path) -> None:
    scenes = _scenes(replay)
    palette = draw_picture(scenes[min(1, len(scenes) - 1)]).quantize(128)  # one palette keeps the file small
    first, *rest = (draw_picture(spots).quantize(palette=palette, dither=Dither.NONE) for spots in scenes)
    durations = [1200] + [400] * len(rest)
    durations[-1] = 2500
    with atomically(path) as draft:
        first.save(draft, "GIF", save_all=True, append_images=rest, duration=durations if rest else 0, loop=0)


def _write_page(replay: Replay, path: Path) -> None:
    title, rules = f"{replay.game.title}, deal {replay.deal}", describe_rules(replay.options)
    write_atomically(path, render("replay.html", title=title, rules=rules, replay=player_data(replay)))


def player_data(replay: Replay) -> dict[str, Any]:
    """What pages/player.js draws."""
    frames = []
    for move, spots in enumerate(_scenes(replay)):
        size, piles = arrange(spots)
        drawn = [
            [
                pile.label,
                *pile.at,
                [["" if card == FACE_DOWN else card_face(card), *at] for card, at in pile.cards],
                pile.mark,
            ]
            for pile in piles
        ]
        upcoming = replay.game.action_name(replay.actions[move]) if move < len(replay.actions) else None
        frames.append({"piles": drawn, "next": upcoming, "choices": _choices(replay, move)})
    ending = replay.ending()
    caption = f"Deal {replay.deal}, played by {replay.player}. {ending}"
    return {"caption": caption, "ending": ending, "size": size, "card": CARD_SIZE, "frames": frames}


def _choices(replay: Replay, move: int) -> list[tuple[str, float]]:
    if move >= min(len(replay.preferences), len(replay.actions)):
        return []
    shares = replay.preferences[move]
    likeliest = np.argsort(-shares, kind="stable")[:_LISTED_CHOICES]
    return [
        (replay.game.action_name(action), round(float(shares[action]), 3)) for action in likeliest if shares[action]
    ]
