"""What the reader of a result should know about its policies, because it may make their scores mislead."""

from collections.abc import Iterator, Sequence

from solitaire_agents.playing.arena import Arena
from solitaire_agents.policies.fit import SHARED_ENCODINGS
from solitaire_agents.policies.history import History, Learned, Training
from solitaire_agents.policies.policy import Policy
from solitaire_agents.support.deal_ranges import are_among
from solitaire_agents.support.tables import describe_rules
from solitaire_envs.core.deals import FIRST_TRAINING_DEAL, SUITES
from solitaire_envs.core.identity import translated
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Array


def cautions_for(arena: Arena, players: Sequence[Policy], deals: Array) -> list[str]:
    notes = []
    if count := int((deals >= FIRST_TRAINING_DEAL).sum()):
        notes.append(f"{count:,} of these deals are training deals, which an agent may have seen. Report on `test`.")
    for player in players:
        notes += [f"{player.name} {caution}" for caution in player.cautions]
        if training := player.training:
            notes += [f"{player.name} {caution}" for caution in _of_other_rules(arena, training.history)]
            if player.encoding not in SHARED_ENCODINGS or _has_met(arena, training.history):
                notes += _of_seen_deals(deals, player.name, training)
    return notes


def _has_met(arena: Arena, history: History) -> bool:
    """In another game, a deal of the same number is another deal."""
    return bool(history.includes(arena.game, arena.options) or history.latest_of(arena.game))


def _of_other_rules(arena: Arena, history: History) -> Iterator[str]:
    game = arena.game
    latest = history.latest_of(game)
    if any(each.options is None for each in latest):
        yield "does not record the options under which it learned this game. If they were others, give them."
    elif history.includes(game, arena.options):
        return
    elif latest and (other := _options_unlike(arena, latest[0])):
        yield f"was trained under other rules: {describe_rules(other)}."
    elif latest or len({each.name for each in history.learned}) == 1:  # a policy of many games is meant to play others
        name = (latest or history.learned)[0].name
        yield f"was trained under other rules: those of {'another description of ' if name == game.name else ''}{name}."


def _options_unlike(arena: Arena, learned: Learned) -> Options:
    """Those under which the same game was learned, where they are not the ones that are played."""
    assert learned.game is not None and learned.options is not None
    played = translated(arena.options, arena.game, learned.game)
    return {name: value for name, value in learned.game.resolve(learned.options).items() if value != played[name]}


def _of_seen_deals(deals: Array, name: str, training: Training) -> Iterator[str]:
    if count := are_among(deals, training.deals).sum():
        yield f"{count:,} of these deals were training deals of {name}."
    tuning = SUITES["validation"]  # choosing on those is what they are for
    if count := are_among(deals[(deals < tuning.start) | (deals >= tuning.stop)], training.validation_deals).sum():
        yield f"The checkpoint of {name} was chosen on {count:,} of these deals, which flatters its score."
