"""The gallery: a page and a picture for each bundled game, which the site makes as it is built."""

import shutil
from pathlib import Path

import gymnasium as gym
import tomlkit
from PIL import Image, ImageChops

import tables
from measurements import find_verdicts, scores_of
from solitaire_agents.support.game_search import as_described
from solitaire_agents.support.settings import format_value
from solitaire_envs.core.game import Game
from solitaire_envs.registry import GAMES, SUITES

FOLDER = "gallery"
"""Beside gallery.md. Git ignores it."""

_MARGIN = 12  # pixels
_COLOURS = 64
_FAMILIES = {
    None: ("Games with code of their own", "[code of its own](../new_game.md)"),
    "building": ("Building games", "the language of [building games](../descriptions.md)"),
    "removal": ("Removal games", "the language of [removal games](../removal.md)"),
}


def write_pages(docs: Path) -> None:
    folder = docs / FOLDER
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for game in GAMES.values():
        picture_of(game).save(folder / f"{game.name}.png")
        (folder / f"{game.name}.md").write_text(page_of(game, docs), encoding="utf-8")


def contact_sheet() -> str:
    """Each game's picture as a link to its page."""
    sections = []
    for family, (title, _) in _FAMILIES.items():
        games = sorted((game for game in GAMES.values() if _family_of(game) == family), key=lambda game: game.name)
        links = (f"- [![]({FOLDER}/{game.name}.png){game.title}]({FOLDER}/{game.name}.md)" for game in games)
        sections.append("\n".join([f"## {title}", "", "```{container} gallery", *links, "```", ""]))
    return "\n".join(sections)


def picture_of(game: Game) -> Image.Image:
    """Deal 1, without the room that is left for piles to grow."""
    env = gym.make(game.env_id, encoding="cards", render_mode="rgb_array")
    env.reset(options={"deal": 1})
    picture = Image.fromarray(env.render())
    felt = Image.new("RGB", picture.size, picture.getpixel((0, 0)))
    *_, bottom = ImageChops.difference(picture, felt).getbbox()
    picture = picture.crop((0, 0, picture.width, min(bottom + _MARGIN, picture.height)))
    return picture.quantize(_COLOURS, Image.Quantize.FASTOCTREE)


def page_of(game: Game, docs: Path) -> str:
    facts = [f"`{game.env_id}`, game name `{game.name}`.", f"It is written in {_FAMILIES[_family_of(game)][1]}."]
    if suites := [f"`{name}`" for name, games in SUITES.items() if game.name in games]:
        facts.append(f"It belongs to {' and '.join(suites)}.")
    for page in sorted(docs.glob("games/*.md")):
        if f"`{game.env_id}`" in page.read_text(encoding="utf-8").partition("\n## Actions")[0]:
            facts.append(f"[Its page in the manual](../games/{page.name}) has more.")
            break
    parts = [
        "---\norphan: true\n---",
        f"# {game.title}",
        " ".join(facts),
        f"![Deal 1 of {game.title}]({game.name}.png)",
        f"```sh\nsolitaire-rl play {game.name}\nsolitaire-rl evaluate {game.name} --deals test:1000\n```",
        *_scores(game),
        *_rules(game),
        *_description(game),
        "Back to [the gallery](../gallery.md).",
    ]
    return "\n\n".join(parts) + "\n"


def _family_of(game: Game) -> str | None:
    return game.family if game.description else None


def _scores(game: Game) -> list[str]:
    if not scores_of(game.name):
        return ["## Scores", "None is recorded yet."]
    parts = ["## Scores", "With 95% intervals, under the default rules.", tables.players(game.name)]
    if find_verdicts(game.name):
        parts += ["A [solver](../solvers.md) that sees every card finds:", tables.winnable([game.name])]
    return parts


def _rules(game: Game) -> list[str]:
    sentences = game.explain(game.options).replace("*", r"\*").replace("<", r"\<").splitlines()
    options = ", ".join(f"`{name}={format_value(value)}`" for name, value in game.options.items())
    return [
        "## Rules",
        "\n".join(f"- {sentence}" for sentence in sentences),
        f"An episode has at most {game.max_steps:,} steps. The rule options and their defaults are {options}.",
    ]


def _description(game: Game) -> list[str]:
    if (description := as_described(game).description) is None:
        return []
    document = tomlkit.item(description)
    if "shape" in document:
        document["shape"].multiline(True)
    return ["## Description", f"```toml\n{tomlkit.dumps(document)}```"]
