"""Which games a policy can play: those in which its observations and actions mean what they meant to it."""

from solitaire_agents.games import strategy_for
from solitaire_agents.policies.policy import TEXT, Policy
from solitaire_envs.core.errors import InputError, one_of
from solitaire_envs.core.game import SHARED_ENCODINGS, Game
from solitaire_envs.core.options import Options
from solitaire_envs.runtime.views import view_of


def check_fit(policy: Policy, game: Game, options: Options) -> None:
    if policy.encoding in SHARED_ENCODINGS:
        view_of(game, options, policy.encoding)  # refuses a game that lacks it
        return
    one_of(f"encoding of {policy.name}", policy.encoding, [*game.encoding_names, TEXT])
    if policy.game and policy.game is not game:
        raise _misfit(policy, policy.game.name, game)
    if policy.training and policy.training.history.stages and not policy.game:  # a planner fits the game that it has
        latest = policy.training.history.stages[0]
        if not any(looks_alike(each.game, game, policy.encoding) for each in latest):
            raise _misfit(policy, latest[0].name, game)


def _misfit(policy: Policy, made_for: str, game: Game) -> InputError:
    what = f"another description of {made_for}" if made_for == game.name else made_for
    return InputError(f"{policy.name} was made for {what}, and cannot play {game.name}.")


def looks_alike(learned_in: Game | None, game: Game, encoding: str) -> bool:
    """For a network that reads this encoding. None is a game that we do not know."""
    if encoding in SHARED_ENCODINGS or learned_in is game:
        return True
    if learned_in is None or encoding not in learned_in.encodings or encoding not in game.encodings:
        return False
    same_shape = learned_in.encodings[encoding].shape == game.encodings[encoding].shape
    return learned_in.rules is game.rules and learned_in.actions == game.actions and same_shape


def has_same_tokens(learned_in: Game | None, game: Game) -> bool:
    """For a value network. Two vocabularies of one family use the same numbers for unrelated facts."""
    if learned_in is None or learned_in.rules is not game.rules:
        return False
    return strategy_for(learned_in).vocabulary == strategy_for(game).vocabulary
