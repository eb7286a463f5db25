"""A replay as a GIF, a web page, a record or text."""

import functools
import re
from collections.abc import Callable
from pathlib import Path

from PIL import Image

from solitaire_agents.playing.frames import player_data, scenes_of
from solitaire_agents.playing.hindsight import describe_hindsight, hindsight_of
from solitaire_agents.playing.replay import Replay
from solitaire_agents.support.pages import render
from solitaire_agents.support.screen import wrapped
from solitaire_agents.support.tables import describe_rules
from solitaire_envs.core.errors import one_of
from solitaire_envs.core.files import atomically, check_writable, write_atomically
from solitaire_envs.render.geometry import arrange_game
from solitaire_envs.render.picture import draw_picture, sampler
from solitaire_envs.render.text import draw_text

PAGE_NODES = 2_000_000
"""The solver's budget for a position. A page should take seconds; `review` has the whole budget."""

_COLOURS = 48
_FIRST_FRAME, _MOVE, _LAST_FRAME = 1200, 400, 2500  # milliseconds


def writer_for(path: Path, nodes: int | None = None) -> Callable[[Replay, Path], None]:
    """The function that writes this kind of file. The path is checked now, before any work."""
    writers: dict[str, Callable[[Replay, Path], None]] = {
        ".gif": _write_gif,
        ".html": functools.partial(_write_page, nodes=nodes),
        ".json": Replay.save,
    }
    writer = writers[one_of("file type", path.suffix.lower(), writers)]
    check_writable(path)
    return writer


def as_text(replay: Replay, nodes: int | None = None) -> str:
    """The first table, the moves and the last table. Given `nodes`, the solver also says where the game was lost."""
    scenes = scenes_of(replay)
    moves = " ".join(map(replay.game.action_name, replay.actions))
    lines = [draw_text(scenes[0]), moves, "", draw_text(scenes[-1]), by_sentence(replay.ending())]
    if nodes is not None and (found := hindsight_of(replay, nodes, PAGE_NODES)):
        lines.append(by_sentence(describe_hindsight(replay, found)))
    return "\n".join(lines)


def by_sentence(text: str) -> str:
    """On one line if it fits the screen, and else with a line for each sentence."""
    return text if wrapped(text) == text else "\n".join(map(wrapped, re.split(r"(?<=\.) ", text)))


def _write_gif(replay: Replay, path: Path) -> None:
    tables = arrange_game(scenes_of(replay))
    palette = sampler().quantize(_COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (draw_picture(table).quantize(palette=palette, dither=Image.Dither.NONE) for table in tables)
    durations = [_FIRST_FRAME] + [_MOVE] * len(rest)
    durations[-1] = _LAST_FRAME
    with atomically(path) as draft:  # with one palette, a frame holds only what has changed
        first.save(draft, "GIF", save_all=True, append_images=rest, duration=durations if rest else 0, loop=0)


def as_page(replay: Replay, nodes: int | None = None) -> str:
    """One self-contained page. `nodes` is the solver's budget, for finding the move that lost."""
    shown = player_data(replay, hindsight_of(replay, nodes, PAGE_NODES))
    title = f"{replay.game.title}, deal {replay.deal}"
    return render("replay.html", title=title, rules=describe_rules(replay.options), replay=shown)


def _write_page(replay: Replay, path: Path, nodes: int | None) -> None:
    write_atomically(path, as_page(replay, nodes))
