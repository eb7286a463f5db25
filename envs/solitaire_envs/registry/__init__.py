"""The games that this process knows: one by one, in suites, and from users' own files."""

from solitaire_envs.registry.games import (
    GAMES,
    GameSpec,
    bundled_game,
    describe,
    find_game,
    register,
    register_built_in,
    stored_form,
)
from solitaire_envs.registry.lists import find_games
from solitaire_envs.registry.origins import note_origin, origins_of
from solitaire_envs.registry.suites import SUITES, names_several
from solitaire_envs.registry.workers import prepare_for_workers

__all__ = [
    "GAMES",
    "SUITES",
    "GameSpec",
    "bundled_game",
    "describe",
    "find_game",
    "find_games",
    "names_several",
    "note_origin",
    "origins_of",
    "prepare_for_workers",
    "register",
    "register_built_in",
    "stored_form",
]
