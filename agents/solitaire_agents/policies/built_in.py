"""The policies that come with a game: `heuristic`, `generalist`, `search`, `pretrained` and `pretrained+search`."""

import copy
from functools import cache

from solitaire_agents.policies.baselines import heuristic_policy
from solitaire_agents.policies.bundled import bundled_agent
from solitaire_agents.policies.policy import Policy
from solitaire_agents.policies.searching import search_policy
from solitaire_agents.policies.trained import GENERALIST, GENERALIST_FOLDER, load_trained, read_run
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import Game
from solitaire_envs.core.options import Options

_GENERALIST_VERSION = 2
_AGENTS_VERSION = 4
_read_bundled = cache(read_run)  # a general evaluator serves hundreds of games, and its history lists as many


def built_in_policy(name: str, game: Game, options: Options) -> Policy:
    if name == "heuristic":
        return heuristic_policy(game, options)
    if name == GENERALIST:
        return copy.copy(_generalist())
    if name == "search":
        return search_policy(game, options)
    if (folder := bundled_agent(game, options)) is None:
        raise InputError(f"{game.title} has no bundled agent.")
    agent = load_trained(_read_bundled(folder), game, options, further=name == "pretrained+search")
    agent.version = _AGENTS_VERSION
    return agent


@cache
def _generalist() -> Policy:
    """Its copies share one network, in this process and on their way to a worker."""
    agent = load_trained(read_run(GENERALIST_FOLDER), None, None)
    agent.version = _GENERALIST_VERSION
    return agent
