"""What an evaluation will play: its games, rules, deals and policies, all loaded and checked before the first move."""

import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from solitaire_agents.evaluation.cautions import cautions_for
from solitaire_agents.evaluation.rules import choose_rules
from solitaire_agents.evaluation.verdict_files import read_verdict_files, verdicts_for
from solitaire_agents.playing.arena import ON_ILLEGAL, RAISE, Arena
from solitaire_agents.policies.baselines import RandomPolicy, has_heuristic
from solitaire_agents.policies.bundled import has_own_agent
from solitaire_agents.policies.loading import load_policy
from solitaire_agents.policies.policy import Policy
from solitaire_agents.policies.specs import BUILT_IN, runs_in, split_settings
from solitaire_agents.policies.trained import GENERALIST
from solitaire_agents.support.errors import naming
from solitaire_envs.core.deals import DealSpec, unique_deals
from solitaire_envs.core.errors import one_of, whole_number
from solitaire_envs.core.game import MENU, Game
from solitaire_envs.core.identity import identity_of
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Array

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None
Named = list[tuple[str, Any]]
"""Specs or policies, each with the name that it was given, or ""."""

_DEALS_OF_THE_STRONGEST = "test:1000"  # `pretrained+search` takes minutes for these, in a described game


@dataclass(frozen=True, eq=False)
class Match:
    """One game of an evaluation."""

    arena: Arena
    deals: Array
    players: list[Policy]
    baseline: int
    """An index into `players`."""
    verdicts: Array
    notes: list[str]


def plan(
    games: Sequence[Game],
    policies: Any,
    deals: DealSpec | None,
    *,
    baseline: Any,
    options: Options | None,
    max_steps: int | None,
    seed: int,
    on_illegal: str,
    verdicts: Paths,
) -> list[Match]:
    """From the arguments of `evaluate`. An option applies to the games that have it, and verdicts to their own game."""
    given = _options_of_each(games, options or {})
    files = read_verdict_files(verdicts, games)
    numbers = None if deals is None else unique_deals(deals)
    named, baseline = _load_own(_named([] if policies is None else policies), baseline, games[0])
    own_policies = [*(policy for _, policy in named), baseline]

    arenas = []
    for game, own_options in zip(games, given, strict=True):
        with _naming(game, games):
            rules = choose_rules(game, game.resolve(own_options) if options else None, own_policies)
        arenas.append(arena_for(game, rules, max_steps, seed, on_illegal))
    twins = _with_the_same_rules(arenas)

    lineups = []
    has_described_game = any(game.description for game in games)
    for arena, *_ in twins:
        with _naming(arena.game, games):
            defaults = default_policies(arena.game, arena.options, has_described_game) if policies is None else []
            lineups.append(_line_up(arena, named or _named(defaults), baseline))
    shows_menu = any(player.encoding == MENU for players, _ in lineups for player in players)

    if numbers is None and policies is None and has_described_game:
        numbers = unique_deals(_DEALS_OF_THE_STRONGEST)
    matches = []
    for (arena, *others), (players, baseline_index) in zip(twins, lineups, strict=True):
        if shows_menu:
            _add_random_menu(arena, players)
        own_deals = unique_deals(arena.game.default_deals) if numbers is None else numbers
        letters = verdicts_for(arena.game, arena.options, own_deals, files)
        notes = [f"{other.game.name} has the rules of {arena.game.name}, so the two count as one." for other in others]
        notes += cautions_for(arena, players, own_deals)
        matches.append(Match(arena, own_deals, players, baseline_index, letters, notes))
    return matches


def player_and_arena(
    game: Game, spec: Any, options: Options | None, max_steps: int | None = None, seed: int = 0
) -> tuple[Policy, Arena]:
    """One policy, under the rules that an evaluation would choose for it."""
    player = load_policy(spec, game, options)
    arena = arena_for(game, choose_rules(game, options, [player]), max_steps, seed)
    return load_policy(player, game, arena.options), arena


def arena_for(game: Game, options: Options, max_steps: int | None, seed: int, on_illegal: str = RAISE) -> Arena:
    """From a user's values, which it checks."""
    options = game.resolve(options)
    return Arena(
        game,
        options,
        game.step_cap(options) if max_steps is None else whole_number("max_steps", max_steps),
        whole_number("seed", seed, least=0),
        one_of("on_illegal", on_illegal, ON_ILLEGAL),
    )


def default_policies(game: Game, options: Options, beside_described: bool = False) -> list[str]:
    """Who plays if nobody is named, from the weakest to the strongest.

    A game with code of its own gets the generalist and `pretrained+search` only `beside_described` games, so that
    they have a mean over them all.
    """
    policies = ["random"]
    if has_heuristic(game):
        policies.append("heuristic")
    if (game.description or beside_described) and game.family:
        policies.append(GENERALIST)
    if game.description or has_own_agent(game, options):
        policies.append("pretrained")
        if game.description or beside_described:
            policies.append("pretrained+search")
    return policies


def _naming(game: Game, games: Sequence[Game]) -> AbstractContextManager[None]:
    """An error about one of several games says which."""
    return naming(game.name if len(games) > 1 else None)


def _with_the_same_rules(arenas: Sequence[Arena]) -> list[list[Arena]]:
    """Descriptions that differ only in name are one game, which must not count twice in a mean.

    A game with code of its own stays apart from its description, since they have other players.
    """
    twins: dict[Any, list[Arena]] = {}
    for arena in arenas:
        twins.setdefault((arena.game.rules, identity_of(arena.game, arena.options)), []).append(arena)
    return list(twins.values())


def _options_of_each(games: Sequence[Game], options: Options) -> list[Options]:
    if len(games) == 1:
        return [games[0].resolve(options)]
    for name in options:
        one_of("option", name, sorted({each for game in games for each in game.options}))
    return [{name: value for name, value in options.items() if name in game.options} for game in games]


def _named(policies: Any) -> Named:
    """The folder of a sweep stands for its runs, and a spec that is listed twice counts once."""
    if isinstance(policies, Mapping):
        return [pair for name, spec in policies.items() for pair in _with_runs(str(name), spec)]
    listed = policies if isinstance(policies, Sequence) and not isinstance(policies, str) else [policies]
    specs = [each for spec in listed for each in runs_in(spec) or [spec]]
    return [("", spec) for i, spec in enumerate(specs) if not any(_same(spec, other) for other in specs[:i])]


def _with_runs(name: str, spec: Any) -> Named:
    return [(f"{name}/{Path(split_settings(run)[0]).name}", run) for run in runs_in(spec)] or [(name, spec)]


def _same(spec: Any, other: Any) -> bool:
    if isinstance(spec, str | os.PathLike) and isinstance(other, str | os.PathLike):
        first = os.fspath(spec)
        second = os.fspath(other)
        return first == second or (first.lower() == second.lower() and first.lower() in BUILT_IN)
    return spec is other


def _load_own(named: Named, baseline: Any, game: Game) -> tuple[Named, Any]:
    """Load the user's policies and baseline, once for all games. Built-in ones stay specs until the rules are known."""
    home = Path.cwd()

    def load(name: str, spec: Any) -> Any:
        if spec is None or (isinstance(spec, str) and split_settings(spec)[0].lower() in BUILT_IN):
            return spec
        os.chdir(home)  # which the file of an earlier policy may have left
        policy = load_policy(spec, game)
        policy.name = name or policy.name
        return policy

    loaded = [(name, load(name, spec)) for name, spec in named]
    place = _place_of(baseline, named)
    return loaded, load("", baseline) if place is None else loaded[place][0] or loaded[place][1]


def _place_of(baseline: Any, named: Named) -> int | None:
    return next((i for i, (name, spec) in enumerate(named) if _same(spec, baseline) or _same(name, baseline)), None)


def _line_up(arena: Arena, named: Named, baseline: Any) -> tuple[list[Policy], int]:
    """The policies under distinct names, and which of them is the baseline."""
    if baseline is None:
        baseline = "heuristic" if has_heuristic(arena.game) else "random"
    place = _place_of(baseline, named)
    players: list[Policy] = []
    for name, spec in [*named, ("", baseline)] if place is None else named:
        player = load_policy(spec, arena.game, arena.options)
        player.name = name or player.name
        players.append(_under_a_free_name(player, players))
    return players, len(named) if place is None else place


def _add_random_menu(arena: Arena, players: list[Policy]) -> None:
    """The menu hands a policy much knowledge. Random choice from it shows what that alone is worth."""
    is_there = any(isinstance(each, RandomPolicy) and each.encoding == MENU and each.mask_repeats for each in players)
    if MENU in arena.game.encoding_names and not is_there:
        players.append(_under_a_free_name(load_policy("random,encoding=menu", arena.game, arena.options), players))


def _under_a_free_name(player: Policy, others: list[Policy]) -> Policy:
    while any(player.name == other.name for other in others):
        player.name += "'"
    return player
