"""Building games that are played from a description, all by one engine. catalogue/ holds those that are bundled."""

import tomllib
from pathlib import Path

from solitaire_envs.games.building.game import described_game

GAMES = tuple(
    described_game(tomllib.loads(path.read_text("utf-8")))
    for path in sorted(Path(__file__).with_name("catalogue").glob("*.toml"))
)
