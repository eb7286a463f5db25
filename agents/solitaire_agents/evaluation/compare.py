"""`compare`: pair the policies of several results deal by deal, without playing again."""

import functools
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from solitaire_agents.evaluation.bare_tables import BareTable, Stated, check_stated_rules
from solitaire_agents.evaluation.figures import Side, sides_among
from solitaire_agents.evaluation.reading import read_results, result_of
from solitaire_agents.evaluation.result import Evaluation, Result, SuiteEvaluation, combined
from solitaire_agents.evaluation.verdict_files import best_known, verdicts_for
from solitaire_agents.playing.arena import Arena
from solitaire_agents.playing.outcomes import Entry
from solitaire_agents.support.settings import format_value
from solitaire_envs.core.errors import InputError, one_of
from solitaire_envs.core.game import Game
from solitaire_envs.core.identity import identity_of, translated
from solitaire_envs.jit.compiling import Array
from solitaire_envs.registry import GameSpec, find_game


class _Source(NamedTuple):
    """One of the results that are compared."""

    label: str
    games: dict[Game, Evaluation]
    """A game that the first result holds too has the name that it has there."""


@dataclass(eq=False)
class _Contender:
    """One policy, however many of the results hold it."""

    name: str
    entries: dict[Game, Entry]
    """Cut to the deals that the results share."""
    listings: list[tuple[int, str]]
    """The index of each result that holds it, and its name there."""


def compare(
    results: Any,
    baseline: str | None = None,
    *,
    game: GameSpec | None = None,
    options: Mapping[str, Any] | None = None,
    max_steps: int | None = None,
    on_illegal: str | None = None,
) -> Evaluation | SuiteEvaluation:
    """One result from several, on the games and deals that they share.

    Each of the `results` is what `evaluate` returned, or the path of a saved one. `baseline` names a policy; by
    default it is the first result's. `game` chooses one game of several. `options` states the rules of a CSV that has
    no JSON: `{}` for the default ones. So do `max_steps` and `on_illegal`, if its evaluation was given them.
    """
    wanted = None if game is None else find_game(game)
    listed = [results] if isinstance(results, str | os.PathLike | Result) else list(results)
    sources = _read(listed, wanted, Stated(options, max_steps, on_illegal))
    deals = {each: _shared_deals(sources, each) for each in _shared_games(sources, wanted)}
    arenas = {each: _shared_terms(sources, each) for each in deals}
    contenders = _each_once(sources, deals)
    sides = _best_of_each(contenders, sources)
    notes = _on_twins(sources, contenders)
    if wanted is None:
        notes += _on_games_left_out(sources, deals)
    evaluations = []
    for each, arena in arenas.items():
        playing = {
            contender: replace(contender.entries[each], name=contender.name)
            for contender in contenders
            if each in contender.entries
        }
        chosen = playing[_baseline(list(playing), baseline, sources[0].games[each])]
        verdicts = _verdicts(sources, arena, deals[each])
        own_notes = _notes(sources, each, deals[each])
        evaluations.append(
            Evaluation(arena, deals[each], list(playing.values()), chosen, notes + own_notes, verdicts, sides)
        )
    return combined(evaluations)


def _read(results: list[Any], wanted: Game | None, stated: Stated) -> list[_Source]:
    if not results or not all(isinstance(each, str | os.PathLike | Result) for each in results):
        raise InputError("compare takes a list of results: what evaluate returned, or the paths of saved ones.")
    paths = [Path(each) for each in results if not isinstance(each, Result)]
    sources: list[_Source] = []
    for number, each in enumerate(results, start=1):
        label = f"result {number}" if isinstance(each, Result) else os.fspath(each)
        games = each.games if isinstance(each, Result) else read_results(Path(each), paths, wanted, stated)
        if sources:
            games = _named_as_in(sources[0], games)
        sources.append(_Source(label, {result.arena.game: result for result in games}))
    check_stated_rules([result for source in sources for result in source.games.values()], stated)
    return sources


def _named_as_in(first: _Source, results: Sequence[Evaluation]) -> list[Evaluation]:
    """A name is only a label. Games are paired by their rules."""
    held = {each.arena.game for each in results}
    unpaired = [each.arena for game, each in first.games.items() if game not in held]
    renamed = list(results)
    for place, result in enumerate(results):
        if result.arena.game not in first.games and (twin := _twin_among(unpaired, result.arena)):
            unpaired = [each for each in unpaired if each.game is not twin.game]
            renamed[place] = replace(result, arena=twin)
    return renamed


def _twin_among(others: Sequence[Arena], arena: Arena) -> Arena | None:
    """The arena under the name of another with its rules; or with its game's, whose options are then refused."""
    for other in others:
        if identity_of(other.game, other.options) == identity_of(arena.game, arena.options):
            return replace(arena, game=other.game, options=other.options)
    for other in others:
        if identity_of(other.game) == identity_of(arena.game):
            return replace(arena, game=other.game, options=translated(arena.options, arena.game, other.game))
    return None


def _shared_games(sources: list[_Source], wanted: Game | None) -> list[Game]:
    candidates = list(sources[0].games)
    if wanted:
        found = result_of(wanted, sources[0].games.values())
        candidates = [found.arena.game if found else wanted]
    if shared := [game for game in candidates if all(game in source.games for source in sources)]:
        return shared
    held = "; ".join(f"{source.label} holds {', '.join(game.name for game in source.games)}" for source in sources)
    edits = _on_edited_descriptions([*candidates, *(game for source in sources for game in source.games)])
    raise InputError(
        " ".join([f"The results do not all hold {wanted.name if wanted else 'one game'}: {held}.", *edits])
    )


def _on_edited_descriptions(games: list[Game]) -> list[str]:
    firsts: dict[str, Game] = {}
    remarks = {}
    for game in games:
        if (first := firsts.setdefault(game.name, game)) is not game:
            ours, theirs = (each.description or {} for each in (first, game))
            keys = ", ".join(key for key in ours | theirs if ours.get(key) != theirs.get(key))
            remarks[game.name] = f"The descriptions of {game.name} differ in {keys}, so they are different games."
    return list(remarks.values())


def _shared_deals(sources: list[_Source], game: Game) -> Array:
    lists = (source.games[game].deals for source in sources)
    deals = functools.reduce(lambda kept, more: kept[np.isin(kept, more)], lists)
    if len(deals) == 0:
        raise InputError(f"{' and '.join(source.label for source in sources)} have no deal in common in {game.name}.")
    return deals


def _rows_of(result: Evaluation, deals: Array) -> Array:
    order = result.deals.argsort()
    return order[np.searchsorted(result.deals, deals, sorter=order)]


def _shared_terms(sources: list[_Source], game: Game) -> Arena:
    results = [(source.label, source.games[game]) for source in sources]
    # What follows an illegal move matters only if one was made.
    erring = [pair for pair in results if any(entry.played.illegal.any() for entry in pair[1].entries)]
    for option in game.options:
        _check_same(game, option, [(label, result.arena.options[option]) for label, result in results])
    _check_same(game, "max_episode_steps", [(label, result.arena.max_steps) for label, result in results])
    _check_same(game, "on_illegal", [(label, result.arena.on_illegal) for label, result in erring])
    recorded = [pair for pair in results if not isinstance(pair[1], BareTable)]
    arena = (recorded or results)[0][1].arena
    return replace(arena, on_illegal=erring[0][1].arena.on_illegal) if erring else arena


def _check_same(game: Game, what: str, values: list[tuple[str, Any]]) -> None:
    for label, value in values[1:]:
        if value != values[0][1]:
            sides = (f"{name} has {what}={format_value(each)}" for name, each in (values[0], (label, value)))
            raise InputError(f"Results under other rules cannot be compared: in {game.name}, {', and '.join(sides)}.")


def _each_once(sources: list[_Source], deals: dict[Game, Array]) -> list[_Contender]:
    """A policy that played the same games in several results counts once. Namesakes get their result's label."""
    for game, numbers in deals.items():
        _check_the_heuristic(sources, game, numbers)
    contenders: list[_Contender] = []
    for index, source in enumerate(sources):
        earlier = list(contenders)
        for new in _contenders_of(index, source, deals):
            twins = [each for each in earlier if _is_same_policy(each, new)]
            if twin := min(twins, key=lambda each: each.name != new.name, default=None):
                twin.listings += new.listings
                # Of two equal entries, keep the one that has its settings.
                twin.entries |= new.entries | {game: entry for game, entry in twin.entries.items() if entry.settings}
            else:
                contenders.append(new)
    uses = Counter(each.name for each in contenders)
    taken = set()
    for each in contenders:
        if uses[each.name] > 1:
            each.name += f" ({sources[each.listings[0][0]].label})"
        while each.name in taken:
            each.name += "'"
        taken.add(each.name)
    return contenders


def _contenders_of(index: int, source: _Source, deals: dict[Game, Array]) -> list[_Contender]:
    found: dict[str, _Contender] = {}
    for game, numbers in deals.items():
        rows = _rows_of(source.games[game], numbers)
        for entry in source.games[game].entries:
            contender = found.setdefault(entry.name, _Contender(entry.name, {}, [(index, entry.name)]))
            contender.entries[game] = entry.cut_to(rows)
    return list(found.values())


def _is_same_policy(first: _Contender, second: _Contender) -> bool:
    games = first.entries.keys() & second.entries.keys()
    return bool(games) and all(_is_same_entry(first.entries[game], second.entries[game]) for game in games)


def _is_same_entry(first: Entry, second: Entry) -> bool:
    """Equal games alone could be chance, so the two must also share a name, a group or a training run."""
    shorter, longer = sorted([first.name, second.name], key=len)
    same_name = longer == shorter or longer.startswith(f"{shorter} (")  # as an earlier `compare` labelled it
    same_group = first.group is not None and first.group == second.group
    runs = [(each.training.recipe, each.training.seed) for each in (first, second) if each.training]
    same_run = len(runs) == 2 and runs[0] == runs[1]
    same_settings = first.settings == second.settings or not (first.settings and second.settings)
    return (same_name or same_group or same_run) and same_settings and _played_alike(first, second)


def _played_alike(first: Entry, second: Entry) -> bool:
    """A later release's policy may resign where it used to idle, so such a game's length does not count."""
    only_one_resigned = first.outcomes["resigned"] != second.outcomes["resigned"]
    both_lost = ~first.outcomes["won"] & ~second.outcomes["won"]
    is_built_in = first.version is not None or second.version is not None
    return bool((first.played.ends_like(second.played) | (only_one_resigned & both_lost & is_built_in)).all())


def _check_the_heuristic(sources: list[_Source], game: Game, deals: Array) -> None:
    """The heuristic never changes, so it shows whether a bare table was played under the others' rules."""
    results = {source.label: source.games[game] for source in sources}
    heuristics = {
        label: entry.cut_to(_rows_of(result, deals))
        for label, result in results.items()
        for entry in result.entries
        if entry.name == "heuristic"
    }
    for label in (label for label in heuristics if isinstance(results[label], BareTable)):
        for other, theirs in heuristics.items():
            if not _played_alike(heuristics[label], theirs):
                raise InputError(
                    f"{label} was played under other rules than {other}: the heuristic's games of {game.name} differ."
                )


def _baseline(contenders: list[_Contender], name: str | None, first: Evaluation) -> _Contender:
    if name is None:
        return next(each for each in contenders if (0, first.baseline.name) in each.listings)
    merged = {listed: each for each in contenders for _, listed in each.listings[1:]}
    by_name = merged | {each.name: each for each in contenders}
    return by_name[one_of("baseline", name, by_name)]


def _best_of_each(contenders: list[_Contender], sources: list[_Source]) -> list[Side]:
    """For each result, the best of the policies and methods that no other result holds.

    One that has none stands for the best that it shares, and for its baseline only if there is no other.
    """
    most_games = max(len(each.entries) for each in contenders)
    complete = [each for each in contenders if len(each.entries) == most_games]
    sides: list[Side] = []
    if not any(len(dict(each.listings)) < len(sources) for each in complete):
        return sides  # the results hold the same policies
    for index, source in enumerate(sources):
        baselines = {(index, result.baseline.name) for result in source.games.values()}
        held = [each for each in complete if index in dict(each.listings)]
        own = [each for each in held if dict(each.listings).keys() == {index}]
        free = [each for each in held if not any(each.name in side for side in sides)]
        if candidates := own or [each for each in free if baselines.isdisjoint(each.listings)] or free:
            sides.append(_best_side(candidates))
    return sides


def _best_side(contenders: list[_Contender]) -> Side:
    rates = {
        each.name: np.mean([entry.outcomes["won"].mean() for entry in each.entries.values()]) for each in contenders
    }
    entries = [replace(next(iter(each.entries.values())), name=each.name) for each in contenders]
    return max(sides_among(entries), key=lambda side: np.mean([rates[name] for name in side]))


def _verdicts(sources: list[_Source], arena: Arena, deals: Array) -> Array:
    verdicts = verdicts_for(arena.game, arena.options, deals)
    for result in (source.games[arena.game] for source in sources):
        verdicts = best_known(verdicts, result.verdicts[_rows_of(result, deals)])
    return verdicts


def _on_twins(sources: list[_Source], contenders: list[_Contender]) -> list[str]:
    return [
        f"{name} of {sources[index].label} played the same games as {each.name}, and counts once."
        for each in contenders
        for index, name in each.listings
        if name != each.listings[0][1]
    ]


def _on_games_left_out(sources: list[_Source], shared: Mapping[Game, Any]) -> list[str]:
    left_out = {source.label: [game.name for game in source.games if game not in shared] for source in sources}
    held = "; ".join(f"{', '.join(names)} of {label}" for label, names in left_out.items() if names)
    edits = _on_edited_descriptions([game for source in sources for game in source.games])
    return [f"Only the games that all the results hold are compared. Left out: {held}.", *edits] if held else []


def _notes(sources: Sequence[_Source], game: Game, deals: Array) -> list[str]:
    results = {source.label: source.games[game] for source in sources}
    notes = []
    if cut := {label: len(result.deals) for label, result in results.items() if len(result.deals) > len(deals)}:
        held = ", ".join(f"{label} has {count:,}" for label, count in cut.items())
        notes.append(f"Only the {len(deals):,} deals that the results have in common are compared; {held}.")
    if len(seeds := {result.arena.seed for result in results.values() if not isinstance(result, BareTable)}) > 1:
        notes.append(f"The results were played with different seeds: {', '.join(map(str, sorted(seeds)))}.")
    for label, result in results.items():
        notes += [f"In {label}: {note}" if label in cut else note for note in result.notes]
    return list(dict.fromkeys(notes))
