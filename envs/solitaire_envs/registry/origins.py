"""Which of the users' own files and modules registered a game, so that workers can import them."""

from solitaire_envs.core.game import Game
from solitaire_envs.core.user_code import registrars

_ORIGINS: dict[str, list[list[str]]] = {}


def note_origin(game: Game, *parts: object) -> None:
    """Remember the user's code that has registered this game, or something about it."""
    _ORIGINS.setdefault(game.name, []).append(registrars(*parts))


def origins_of(game: Game) -> list[list[str]]:
    """The users' files or modules behind each registration: the game's, and then its strategy's."""
    return [] if game.description else _ORIGINS.get(game.name, [])
