"""Which of the bundled agents serve a game. They are found by the rules that they learned, whatever its name."""

import json
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

from solitaire_agents.games import strategy_for
from solitaire_agents.policies.description import DESCRIPTION
from solitaire_agents.policies.trained import read_training
from solitaire_envs.core.game import Game
from solitaire_envs.core.identity import identity_of
from solitaire_envs.core.options import Options


def bundled_agent(game: Game, options: Options) -> Path | None:
    """That of `pretrained`. A described game gets the general evaluator, unless a network plays it better."""
    has_kin = strategy_for(game).kindred_agent and game.hides_cards(options)
    if has_kin or has_own_agent(game, options):
        return nearest_network(game, options)
    return general_evaluator(game) or nearest_network(game, options)


def general_evaluator(game: Game) -> Path | None:
    """The run of evolution that learned many games of a described game's family."""
    strategy = strategy_for(game)
    return strategy.folder / "general" if strategy.tuning and strategy.folder else None


def nearest_network(game: Game, options: Options) -> Path | None:
    """Of the agents that learned this game, the one whose options were the nearest; or else that of a kindred game."""
    options = game.resolve(options)
    agents = _agents_of(game)
    kindred = strategy_for(game).kindred_agent
    return min(agents, key=lambda agent: len(agents[agent].items() - options.items()), default=kindred)


def has_own_agent(game: Game, options: Options) -> bool:
    """Whether a network learned these very rules."""
    return game.resolve(options) in _agents_of(game).values()


def _agents_of(game: Game) -> dict[Path, dict[str, Any]]:
    folder = strategy_for(game).folder
    return _agents_in(folder).get(_rules_but_options(game), {}) if folder else {}


@cache
def _agents_in(folder: Path) -> dict[str, dict[Path, dict[str, Any]]]:
    """For each game, its agents and the options that each learned."""
    agents: dict[str, dict[Path, dict[str, Any]]] = defaultdict(dict)
    for path in sorted(folder.glob(f"agents/*/{DESCRIPTION}")):
        learned = read_training(path.parent).history.learned[0]
        if learned.game:
            agents[_rules_but_options(learned.game)][path.parent] = learned.game.resolve(learned.options or {})
    return agents


def _rules_but_options(game: Game) -> str:
    """A value network reads the states of its own engine, so here a game with code is not its description."""
    if game.description is None:
        return game.name
    return repr({key: value for key, value in json.loads(identity_of(game)).items() if key not in game.options})
