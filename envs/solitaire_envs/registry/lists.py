"""From a suite or a list, as users write it, to its games."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from solitaire_envs.core.errors import InputError, brief
from solitaire_envs.core.game import Game
from solitaire_envs.games.families import invent
from solitaire_envs.registry.games import BUNDLED, GAMES, find_game
from solitaire_envs.registry.suites import ALL, INVENTED, SUITES, names_several

MOST_GAMES = 10_000


def find_games(spec: Any) -> list[Game]:
    """The games of a suite, of `all`, or of a list, whose entries a string parts by commas. Each game counts once."""
    games = list(dict.fromkeys(_listed_games(spec)))
    if not 1 <= len(games) <= MOST_GAMES:
        raise InputError(f"A list of games holds from 1 to {MOST_GAMES:,}, not {len(games):,}.")
    for name, count in Counter(game.name for game in games).items():
        if count > 1:
            raise InputError(f"The list holds {count} different games with the name {name!r}. Give each its own name.")
    return games


def _listed_games(spec: Any) -> list[Game]:
    if not names_several(spec):
        return [find_game(spec)]
    if not isinstance(spec, str):
        if len(spec) > MOST_GAMES:
            raise InputError(f"A list of games holds at most {MOST_GAMES:,}, not {len(spec):,}.")
        return [game for number, entry in enumerate(spec, 1) for game in _games_of_entry(number, entry)]
    word = spec.strip().lower()
    if invented := INVENTED.fullmatch(word):
        count, first, last = invented.group("count", "first", "last")
        seeds = range(int(count)) if count else range(int(first), int(last) + 1)
        return _listed_games([invent(seed, invented["family"]) for seed in seeds[: MOST_GAMES + 1]])
    if word in SUITES:
        return [BUNDLED[name] for name in SUITES[word]]  # a benchmark, whatever users have registered
    if word == ALL:
        return list(GAMES.values())
    return _listed_games([part.strip() for part in spec.split(",") if part.strip()])


def _games_of_entry(number: int, entry: Any) -> list[Game]:
    """An error about a name or a file quotes it. One about a dict has to be told which it is."""
    try:
        return _listed_games(entry)
    except InputError as error:
        if not isinstance(entry, Mapping):
            raise
        name = f", {brief(entry['name'])}" if "name" in entry else ""
        raise InputError(f"In game {number} of the list{name}: {error}") from None
