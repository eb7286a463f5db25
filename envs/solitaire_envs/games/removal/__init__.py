"""Removal games, such as Pyramid and TriPeaks, all played by one engine. catalogue/ holds those that are bundled."""

from pathlib import Path

from solitaire_envs.games.removal.game import RemovalGame

GAMES = RemovalGame.catalogue(Path(__file__).with_name("catalogue"))
