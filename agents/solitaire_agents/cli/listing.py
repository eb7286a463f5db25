"""`list`."""

import json
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from solitaire_agents.support.screen import screen_width, wrapped
from solitaire_agents.support.settings import format_value

if TYPE_CHECKING:
    from solitaire_envs.core.game import Game

_INDENT = "  "
_MOST_IN_OVERVIEW = 40  # names of one family
_MOST_IN_FULL = 12  # games that a search shows with their descriptions
_WAYS_TO_ASK = (
    ("list pyramid", "one game's rules and options; a .toml file is a game too"),
    ("list removal decks=2", "the games that fit each word: a family, a suite, a key, key=value, or part of a name"),
    ("list games | recipes | settings", "every game; the bundled recipes; the settings of a recipe"),
)


def list_all(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[WORD]...",
            help="A game, for its rules. games, suites, policies, recipes or settings. Or what to search the games "
            "for: a family, a suite, a key, key=value, or part of a name.",
        ),
    ] = None,
) -> None:
    """Show the games, policies and recipes; one game's rules; or the games that fit some words."""
    if not words:
        _show_overview()
    elif topic := _TOPICS.get(" ".join(words).lower()):
        topic()
    elif game := _game_named(" ".join(words)):
        _show_rules(game)
    else:
        _show_search(words)


def _show_overview() -> None:
    from solitaire_agents.training.recipe import bundled_recipes

    _show_games(_MOST_IN_OVERVIEW)
    _show_suites()
    _show_policies()
    _show("Recipes", _names(bundled_recipes()))
    _show("For more", _table(_WAYS_TO_ASK))


def _show_games(most: int | None = None) -> None:
    from solitaire_envs.registry import GAMES

    families = defaultdict(list)
    for game in GAMES.values():
        families[game.family if game.description else None].append(game.name)
    _show("Games with code of their own, and ids such as AcesUp-v0", _names(families.pop(None, [])))
    for family, names in families.items():
        shown = names if most is None or len(names) <= most else [*names[:most], f"… (see `list {family}`)"]
        _show(f"{len(names)} {family} games from a description", _names(shown))


def _show_suites() -> None:
    from solitaire_envs.registry import GAMES, SUITES

    _show("Suites", _names(f"{name} ({len(games)} games)" for name, games in {**SUITES, "all": GAMES}.items()))


def _show_policies() -> None:
    from solitaire_agents.policies.specs import BUILT_IN, OTHER_SPECS

    _show("Policies", _table((BUILT_IN | OTHER_SPECS).items()))


def _show_recipes() -> None:
    from solitaire_agents.training.recipe import bundled_recipes, read_recipe

    rows = []
    for name, path in bundled_recipes().items():
        recipe = read_recipe(path, {})
        games = recipe.games()
        played = games[0].name if len(games) == 1 else f"{len(games)} games"
        rows.append((name, played, recipe.algorithm, f"{recipe.steps:,} steps"))
    _show("Recipes", _table(rows))


def _show_settings() -> None:
    from solitaire_agents.training.recipe import ALGORITHMS
    from solitaire_agents.training.settings.shared import Recipe

    for algorithm, kind in ({"every recipe": Recipe} | ALGORITHMS).items():
        rows = [
            (name, _default_of(field), field.description or "")
            for name, field in kind.model_fields.items()
            if kind is Recipe or name not in Recipe.model_fields
        ]
        _show(f"Settings of {algorithm}, with their defaults", _table(rows))


def _default_of(field: Any) -> str:
    return "" if field.is_required() or field.default in (None, {}) else str(field.default).lower()


_TOPICS: dict[str, Callable[[], None]] = {
    "games": _show_games,
    "suites": _show_suites,
    "policies": _show_policies,
    "recipes": _show_recipes,
    "settings": _show_settings,
}


def _game_named(text: str) -> "Game | None":
    from solitaire_agents.cli.common import sources_of
    from solitaire_envs.core.errors import InputError
    from solitaire_envs.registry import find_game

    try:
        return find_game(text)
    except InputError:
        if sources_of(text):  # a file's fault is worth telling
            raise
        return None


def _show_rules(game: "Game") -> None:
    from solitaire_agents.support.game_search import as_described, search_games
    from solitaire_envs.registry import GAMES, SUITES

    described = as_described(game)
    title = f"{game.name}, {game.env_id}" + (f", a {described.family} game" if described.family else "")
    rules = game.explain(game.options).splitlines() if game.explain else []
    _show(title, "\n".join(wrapped(rule, margin=len(_INDENT), hanging=_INDENT) for rule in rules))
    if description := described.description:
        _show("Its description", "\n".join(_as_toml(key, value) for key, value in description.items()))
    if game.options:
        options = [
            (f"{name}={format_value(default)}", str(game.choices.get(name, "true or false")))
            for name, default in game.options.items()
        ]
        _show("Rule options, with their defaults and choices", _table(options))
    facts = [("step cap", f"{game.max_steps:,}"), ("encodings", ", ".join(game.encoding_names))]
    if GAMES.get(game.name) is game:
        facts.append(("suites", ", ".join(name for name, games in SUITES.items() if game.name in games)))
        facts.append(("see also", ", ".join(each.name for each in search_games([game.name]) if each is not game)))
    _show("Also", _table(fact for fact in facts if fact[1]))


def _as_toml(key: str, value: Any) -> str:
    if key == "shape":  # a row on each line, so that it can be seen
        return "\n".join([f"{key} = [", *(f"{_INDENT}{json.dumps(row)}," for row in value), "]"])
    return wrapped(f"{key} = {json.dumps(value)}", margin=len(_INDENT), hanging=_INDENT)


def _show_search(words: Sequence[str]) -> None:
    from solitaire_agents.support.game_search import search_games

    games = search_games(words)
    title = f"Games that fit ({len(games)})"
    if not games:
        print("No game fits.")
    elif len(games) > _MOST_IN_FULL:
        _show(title, _names(game.name for game in games))
    else:
        _show(title, _table((game.name, game.env_id, _keys_in_brief(game)) for game in games))


def _keys_in_brief(game: "Game") -> str:
    from solitaire_agents.support.game_search import as_described

    keys = as_described(game).description or game.options
    return " ".join(
        key if key == "shape" or value is True else f"{key}={format_value(value).replace(' ', '')}"
        for key, value in keys.items()
        if key != "name"
    )


def _show(title: str, body: str) -> None:
    print(f"{wrapped(title)}:\n{textwrap.indent(body, _INDENT)}\n")


def _names(names: Iterable[str]) -> str:
    return wrapped(", ".join(names), margin=len(_INDENT))


def _table(rows: Iterable[Sequence[str]]) -> str:
    """The last column takes the room that the others leave."""
    from tabulate import tabulate

    listed = list(rows)
    *others, _ = zip(*listed, strict=True)
    taken = len(_INDENT) + sum(max(map(len, column)) + len(_INDENT) for column in others)
    margin = min(taken, screen_width() * 2 // 3)
    fitted = [[*row[:-1], wrapped(row[-1], margin)] for row in listed]
    return tabulate(fitted, tablefmt="plain", disable_numparse=True)
