"""Finding games among hundreds: by a part of the name, by family, by suite, or by a key of the description."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from solitaire_agents.support.settings import format_value, parse_value
from solitaire_envs.core.errors import one_of, unknown
from solitaire_envs.core.game import Game
from solitaire_envs.games.language import plain_word
from solitaire_envs.registry import GAMES, find_games, names_several


def search_games(terms: Iterable[str]) -> list[Game]:
    """The registered games that fit every term: a family, a suite, `key`, `key=value`, or a part of a name."""
    tests = list(map(_test_for, terms))
    return [game for game in GAMES.values() if all(fits(game) for fits in tests)]


def as_described(game: Game) -> Game:
    """A game with code of its own may have a description too."""
    return game.described(game.options) if game.described else game


def _keys_of(game: Game) -> Mapping[str, Any]:
    """Its rule options, and every key of its description."""
    return {**getattr(as_described(game), "full", {}), **game.options}


def _test_for(term: str) -> Callable[[Game], bool]:
    typed, equals, value = term.partition("=")
    word = plain_word(typed)
    keys = dict.fromkeys(key for game in GAMES.values() for key in _keys_of(game))
    families = dict.fromkeys(filter(None, (game.family for game in GAMES.values())))
    if equals:
        one_of("key", word, keys)
        return lambda game: word in _keys_of(game) and _plain(_keys_of(game)[word]) == _plain(parse_value(value))
    if word in families:
        return lambda game: as_described(game).family == word
    if names_several(term):
        return set(find_games(term)).__contains__

    def has_word(game: Game) -> bool:
        is_set = word in (as_described(game).description or ()) or bool(game.options.get(word))
        return is_set or word.replace("_", "") in game.name.replace("_", "")

    if word not in keys and not any(map(has_word, GAMES.values())):
        raise unknown("game, family or key", term, [*GAMES, *families, *keys])
    return has_word


def _plain(value: Any) -> str:
    return plain_word(format_value(value)).replace("color", "colour")
