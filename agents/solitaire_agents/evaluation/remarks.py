"""The sentences around an evaluation's tables: what the figures show, what may mislead, and what the columns mean."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from solitaire_agents.evaluation.contenders import contenders_in, members_of, name_of_side
from solitaire_agents.evaluation.figures import Figures
from solitaire_agents.evaluation.marks import MASK_REPEATS, SAMPLE, has_unknown_history
from solitaire_agents.support.statistics import SIGNIFICANCE
from solitaire_agents.support.tables import describe_deal_list, describe_rules, percent, percent_range

_ILLEGAL = {"forfeit": "each lost its game", "ignore": "each used up a step"}
_ENDINGS = {
    "resigned": "resigned: games that the policy gave up, which count as lost.",
    "no_row": "no row: games in which a legal move was left, but the menu had no row for any. They count as lost.",
}
_LOST_REPLIES = {
    "cut_off": "The token limit cut off",
    "filtered": "A content filter stopped",
    "refused": "The model refused",
}
_MOST_NAMED = 8


def on_one_game(figures: Figures) -> list[str]:
    notes = [*_on_standings(figures), *_on_training([figures])]
    if figures["ceiling"]:
        notes.append(_on_ceiling(figures["ceiling"]))
    return [*notes, *on_usage(figures)]


def on_several_games(games: Sequence[Figures], mean: Figures) -> list[str]:
    notes = [f"Over the {len(games)} games: {note}" for note in _on_standings(mean)]
    notes += _on_training(games)
    notes += _on_each_policys_games(games)
    for figures in games:
        notes += [f"{figures['game']}: {note}" for note in (*_on_illegal(figures), *on_usage(figures))]
    return notes


def warnings_of(games: Sequence[Figures]) -> list[str]:
    """Each warning once. One that holds in only some of the games names them."""
    places = defaultdict(list)
    for figures in games:
        for warning in (*figures["notes"], *_on_token_limits(figures)):
            places[warning].append(figures["game"])
    return [each if len(names) >= len(games) else f"In {_listed(names)}: {each}" for each, names in places.items()]


def legend_of_one_game(figures: Figures) -> Iterator[str]:
    results = figures["results"]
    yield f"at cap: games that were stopped after {figures['max_episode_steps']:,} steps, which count as lost."
    yield from legend_of_endings(results)
    if figures["on_illegal"] in _ILLEGAL:
        yield f"illegal: answers that were no legal move; {_ILLEGAL[figures['on_illegal']]}."
    if any(result["settings"].get("mask_repeats") for result in results):
        yield f"mask_repeats: {MASK_REPEATS}."
    if any(result["settings"].get("sample") for result in results):
        yield f"sample: {SAMPLE}."
    if figures["ceiling"]:
        yield "of winnable: the share won, of the deals that the solver proved winnable."


def legend_of_endings(results: Sequence[Figures]) -> list[str]:
    return [meaning for key, meaning in _ENDINGS.items() if any(result[key] for result in results)]


def legend_of_several_games(games: Sequence[Figures]) -> Iterator[str]:
    if ceilings := {figures["game"]: figures["ceiling"] for figures in games if figures["ceiling"]}:
        hiding = [game for game, ceiling in ceilings.items() if ceiling["sees_hidden_cards"]]
        advantage = f" In {_listed(hiding)} it sees the hidden cards, which no policy does." if hiding else ""
        yield f"ceiling: the share that the solver wins, of the deals that it was given.{advantage}"
    caps = defaultdict(list)
    for figures in games:
        caps[figures["max_episode_steps"]].append(figures["game"])
    commonest = max(caps, key=lambda cap: len(caps[cap]))
    others = "".join(f"; {cap:,} in {_listed(names)}" for cap, names in caps.items() if cap != commonest)
    yield f"Step cap: {commonest:,}{others}."
    encodings: dict[str, dict[str, None]] = defaultdict(dict)
    for result in (result for figures in games for result in figures["results"]):
        encodings[str(result["settings"].get("encoding", "?"))][result["policy"]] = None
    views = [f"{encoding} for {_listed(list(policies))}" for encoding, policies in encodings.items()]
    yield f"Encodings: {'; '.join(views)}."
    variants = defaultdict(list)
    for figures in games:
        if changed := figures["changed_options"]:
            variants[describe_rules(changed)].append(figures["game"])
    exceptions = "".join(f"; {rules} in {', '.join(names)}" for rules, names in variants.items())
    yield f"Rules: each game's defaults{exceptions}."


def baseline_of(figures: Figures) -> str:
    compared = {each["policy"] for each in figures["comparisons"]}
    return next(each["policy"] for each in figures["results"] if each["policy"] not in compared)


def ceiling_range(ceiling: Figures) -> str:
    return percent_range(ceiling["win_rate"]) if ceiling["unknown"] else percent(ceiling["win_rate"][0])


def format_p_value(p_value: float) -> str:
    if p_value < SIGNIFICANCE:
        p_value = min(p_value, SIGNIFICANCE - 0.001)  # rounded up to the threshold, it would belie the sentence
    return f"{p_value:.2g}" if p_value > 1e-300 else "<1e-300"


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def _standing(interval: Sequence[float]) -> str:
    if interval[0] > 0:
        return "better"
    return "worse" if interval[1] < 0 else ""


def _points(difference: float) -> str:
    return f"{percent(difference, '+').strip('+-%')} points"


def _on_standings(figures: Figures) -> list[str]:
    """A method speaks for its seeds."""
    contests = figures["head_to_head"]
    notes = [_on_head_to_head(figures, contest) for contest in contests]
    if figures["best"] and figures["best"] not in contests:
        notes.append(_on_the_best(figures, figures["best"]))
    comparisons = {each["policy"]: each for each in figures["comparisons"]}
    for each in contenders_in(figures):
        if each.is_method and each.gain:
            standing = _standing(each.gain.interval())
            claim = f"is {standing} than" if standing else "cannot be told apart from"
            notes.append(f"The {each.name} {claim} {baseline_of(figures)}, over both {each.members} and deals.")
        elif each.gain:
            notes.append(_on_comparison(comparisons[each.name], figures["results"][0]["episodes"]))
    return notes


def _sides_and_evidence(figures: Figures, contest: Figures) -> tuple[str, str, str]:
    names = [*contest["policies"], *contest["opponents"]]
    members = members_of([result for result in figures["results"] if result["policy"] in names])
    test = f"over both {members} and deals" if contest["p_value"] is None else f"p {format_p_value(contest['p_value'])}"
    evidence = f"{_points(contest['difference'])} (paired interval {percent_range(contest['ci95'], '+')}, {test})"
    return name_of_side(figures, contest["policies"]), name_of_side(figures, contest["opponents"]), evidence


def _on_the_best(figures: Figures, contest: Figures) -> str:
    best, runner_up, evidence = _sides_and_evidence(figures, contest)
    if _standing(contest["ci95"]):
        return f"The best is {best}. It beats the runner-up, {runner_up}, by {evidence}."
    if contest["difference"] == 0:
        return f"The best are {best} and {runner_up}, which differ by {evidence}."
    return f"The best is {best}, but it cannot be told apart from the runner-up, {runner_up}: it leads by {evidence}."


def _on_head_to_head(figures: Figures, contest: Figures) -> str:
    leader, other, evidence = _sides_and_evidence(figures, contest)
    if _standing(contest["ci95"]):
        return f"{leader} is better than {other}, by {evidence}."
    return f"{leader} and {other} cannot be told apart: the first leads by {evidence}."


def _on_training(games: Sequence[Figures]) -> Iterator[str]:
    """For each trained contender, which of the games it learned under the rules that were played."""
    results: dict[str, dict[str, Sequence[Figures]]] = defaultdict(dict)
    for figures in games:
        for each in contenders_in(figures):
            if any(result["training"] for result in each.results):
                results[f"The {each.name}" if each.is_method else each.name][figures["game"]] = each.results
    for name, by_game in results.items():
        learned = [game for game, seeds in by_game.items() if any(seed["trained_on"] for seed in seeds)]
        unknown = [
            game for game, seeds in by_game.items() if game not in learned and any(map(has_unknown_history, seeds))
        ]
        if len(games) > 1:
            yield f"{name} {_share_learned(learned, unknown, len(by_game))}."
        elif not learned and not unknown:  # the others have a mark
            yield f"{name} did not train on this game under these rules."


def _share_learned(learned: Sequence[str], unknown: Sequence[str], played: int) -> str:
    if len(learned) == played:
        return "trained on all the games that it played"
    if unknown and not learned:
        return "has no record of whether it trained on these games"
    if not learned:
        return "trained on none of these games under these rules"
    claim = f"trained on {len(learned)} of these games ({_listed(learned)})"
    return f"{claim}, and has no record of whether it did on {len(unknown)} more" if unknown else claim


def _on_comparison(comparison: Figures, deals: int) -> str:
    policy = comparison["policy"]
    baseline = comparison["baseline"]
    points = _points(comparison["difference"])
    if standing := _standing(comparison["ci95"]):
        return f"{policy} is {standing} than {baseline}, by {points}."
    if needed := comparison["deals_needed"]:
        reason = f"to show a difference of {points} takes roughly {needed:,} deals, not {deals:,}"
    else:
        reason = f"they differ by {points}" if comparison["difference"] else "they won equally often"
    return f"{policy} and {baseline} cannot be told apart: {reason}."


def _on_each_policys_games(games: Sequence[Figures]) -> Iterator[str]:
    standings: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for figures in games:
        for each in contenders_in(figures):
            if each.gain:
                name = f"the {each.name}" if each.is_method else each.name
                standings[name, baseline_of(figures)][_standing(each.gain.interval())].append(figures["game"])
    for (policy, baseline), names in standings.items():
        parts = [
            f"{standing or 'not told apart'} in {len(names[standing])} ({_listed(names[standing])})"
            for standing in ("better", "worse", "")
            if names[standing]
        ]
        yield f"Game by game, against {baseline}, {policy} is {'; '.join(parts)}."


def _on_ceiling(ceiling: Figures) -> str:
    deals = describe_deal_list(ceiling["deals"], ceiling["won"] + ceiling["lost"] + ceiling["unknown"])
    note = f"Ceiling: {ceiling_range(ceiling)} of the deals {deals} can be won"
    note += f" ({ceiling['unknown']:,} undecided)." if ceiling["unknown"] else "."
    if ceiling["sees_hidden_cards"]:
        note += " The solver sees the hidden cards, so no honest player reaches that."
    return note


def on_usage(figures: Figures) -> Iterator[str]:
    for result in figures["results"]:
        if used := Counter(result["usage"]):
            tokens = f"{used['prompt_tokens']:,} prompt and {used['completion_tokens']:,} completion tokens"
            counted = tokens if used["prompt_tokens"] else "tokens that its server did not count"
            losses = [f"{cause} {used[key]:,} of them." for key, cause in _LOST_REPLIES.items() if used[key]]
            yield " ".join([f"{result['policy']} used {counted} for {used['replies']:,} replies.", *losses])


def _on_token_limits(figures: Figures) -> Iterator[str]:
    for result in figures["results"]:
        if count := Counter(result["usage"])["over_limit"]:
            yield (
                f"The server of {result['policy']} ignored the token limit in {count:,} replies. "
                "Try the other of max_tokens and max_completion_tokens."
            )


def _on_illegal(figures: Figures) -> Iterator[str]:
    for result in figures["results"]:
        if result["illegal"]:
            yield f"{result['policy']} gave {result['illegal']:,} illegal answers; {_ILLEGAL[figures['on_illegal']]}."
