"""Building games that are played from a description, all by one engine. catalogue/ holds those that are bundled."""

from pathlib import Path

from solitaire_envs.games.building.game import BuildingGame

GAMES = BuildingGame.catalogue(Path(__file__).with_name("catalogue"))
