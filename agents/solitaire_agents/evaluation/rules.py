"""Under which rules a game is played. Every command that takes a policy chooses them here."""

import itertools
from collections.abc import Iterable
from typing import Any

from solitaire_agents.policies.policy import Policy
from solitaire_agents.support.tables import describe_rules
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import Game
from solitaire_envs.core.options import Options


def choose_rules(game: Game, options: Options | None, policies: Iterable[Any]) -> dict[str, Any]:
    """The user's `options` if there are any; else those under which their policies learned this game; else its own.

    What a policy learned in another game never counts, and nor do built-in ones, which follow the rules.
    """
    if options:
        return game.resolve(options)
    learned = [
        (policy, rules)
        for policy in policies
        if isinstance(policy, Policy) and policy.training and not policy.is_built_in
        for rules in policy.training.history.options_in(game)
    ]
    for (policy, rules), (other, other_rules) in itertools.pairwise(learned):
        if keys := [key for key in rules if rules[key] != other_rules[key]]:
            first, second = (describe_rules({key: each[key] for key in keys}) for each in (rules, other_rules))
            raise InputError(
                f"{policy.name} was trained with {first}, and {'also' if other is policy else other.name} with "
                f"{second}. Choose the rules to play by with --option, or `options` in Python."
            )
    return learned[0][1] if learned else game.resolve({})
