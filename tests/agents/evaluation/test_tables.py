"""What an evaluation's tables say first, what they count, and what a paper gets."""

import json
import re
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

from helpers import ROOT, play
from solitaire_agents import compare, evaluate, load_policy, load_result
from solitaire_agents.evaluation.result import combined
from solitaire_agents.policies.history import History, Training
from solitaire_envs import InputError
from solitaire_envs.registry import find_game

WRAP = {"wrap": True}
GAMES = ["golf", "aces_up"]


def first_legal(observations, masks):
    return masks.argmax(axis=1)


def prose(result):
    return " ".join(str(result).split())


def as_trained(result, histories, recipe=""):
    """The result, as if some of its policies were runs with these histories."""

    def game_of(each):
        entries = [
            replace(entry, training=Training("golf", {}, recipe, seed, history=histories[entry.name]))
            if entry.name in histories
            else entry
            for seed, entry in enumerate(each.entries)
        ]
        return replace(each, entries=entries)

    return combined(list(map(game_of, result.games)))


def test_the_best_comes_first_and_is_tested_against_the_runner_up():
    result = evaluate("golf", ["random", first_legal], "test:600", baseline="random", options=WRAP)
    together = evaluate("golf", ["random", first_legal, "heuristic"], "test:600", baseline="random", options=WRAP)
    _, wins, _, notes, _ = str(together).split("\n\n")
    assert [row.split()[0] for row in wins.splitlines()[2:]] == ["heuristic", "first_legal", "random"]
    assert notes.startswith("The best is heuristic. It beats the runner-up, first_legal, by")
    (paired,) = evaluate("golf", "heuristic", "test:600", baseline=first_legal, options=WRAP).to_dict()["comparisons"]
    best = together.to_dict()["best"]
    assert (best["ci95"], best["p_value"]) == (paired["ci95"], paired["p_value"])
    assert result.to_dict()["best"]["policies"] == ["first_legal"]


def test_a_lead_that_may_be_luck_is_called_so():
    assert "but it cannot be told apart from the runner-up" in prose(evaluate("golf", "random", "1-10", options=WRAP))
    assert "The best are a and b" in prose(evaluate("golf", {"a": first_legal, "b": first_legal}, 1, baseline="a"))


def test_compare_gives_a_verdict_when_one_result_holds_only_what_the_other_does():
    shared = evaluate("golf", "random", "test:600", options=WRAP)
    more = evaluate("golf", [first_legal, "random"], "test:600", options=WRAP)
    for results in [shared, more], [more, shared]:
        (contest,) = compare(results).to_dict()["head_to_head"]
        assert (contest["policies"], contest["opponents"]) == (["first_legal"], ["random"])


@pytest.mark.slow
def test_games_that_end_with_no_row_of_the_menu_are_counted(tmp_path):
    result = evaluate("yukon", "random,encoding=menu", "test:40", keep_games=True)
    result.save_games(tmp_path / "a.jsonl")
    stranded = []
    for record in map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines()[:40]):
        env = gym.make("Yukon-v0", on_illegal="raise")
        env.reset(options={"deal": record["deal"]})
        is_over = bool(record["moves"]) and play(env, *record["moves"])[2]
        stranded.append(not is_over and not record["truncated"] and env.unwrapped.action_masks().any())
    assert result.outcomes["random,encoding=menu"]["no_row"].tolist() == stranded and any(stranded)
    result.save_json(tmp_path / "a.json")
    result.save_csv(tmp_path / "b.csv")
    for each in result, load_result(tmp_path / "a.json"), load_result(tmp_path / "b.csv", options={}):
        assert each.to_dict()["results"][0]["no_row"] == sum(stranded) and "no row: games in which" in str(each)


def test_a_file_that_did_not_count_them_states_no_count():
    assert {
        each["no_row"] for each in load_result(ROOT / "tests/released/770aa57/result.json").to_dict()["results"]
    } == {None}


def test_the_tables_say_which_games_a_policy_trained_on():
    histories = {
        "golfer": History.of([find_game("golf")], {}),
        "stranger": History.of([find_game("monte_carlo")], {}),
        "secretive": History(is_whole=False),
    }
    result = as_trained(evaluate(GAMES, dict.fromkeys(histories, first_legal), "test:5"), histories)
    assert "golfer trained on 1 of these games (golf)." in prose(result)
    assert "stranger trained on none of these games" in prose(result)
    assert "secretive has no record of whether it trained on these games." in prose(result)
    golf = str(result["golf"])
    assert re.search(r"(?m)^golfer • ", golf) and re.search(r"(?m)^secretive \? ", golf)
    assert "stranger did not train on this game" in golf and "secretive did not" not in golf


def test_seeds_on_a_suite_make_one_table_for_a_paper(cli, tmp_path):
    def seed(number):
        return load_policy(lambda seen, masks: (masks * (1 + np.arange(masks.shape[1]) % number)).argmax(axis=1))

    runs = {f"experiments/march/sweep/seed{number}": seed(number) for number in (1, 2, 3)}
    history = History.of([find_game("golf")], {})
    result = evaluate(GAMES, runs | {"random": "random"}, "test:60")
    as_trained(result, dict.fromkeys(runs, history), recipe="a").save_json("a.json")

    def table(*labels):
        cli("compare", "a.json", "--table", "a.tex", *labels)
        lines = (tmp_path / "a.tex").read_text().replace(r"\allowbreak{}", "").replace("~", " ").splitlines()
        return "\n".join(line for line in lines if not line.startswith("%"))

    latex = table()
    assert latex.count(r"\begin{tabular}") == 1 and "sweep (3 seeds)" in latex and "experiments" not in latex
    mean = load_result("a.json").mean["recipes"][0]
    assert re.search(rf"(?m)^mean &.*{100 * mean['win_rate']:.1f}", latex)
    assert "Ours (3 seeds)" in table("--label", "experiments/march/sweep=Ours", "--label", "random=Chance")
    assert "Did you mean 'random'" in cli("compare", "a.json", "--label", "randon=Chance", status=2)


def test_labels_name_the_policies_in_every_file(cli):
    job = "evaluate", "golf", "--policy", "random,mask_repeats=true", "--deals", 1, "--json", "a.json"
    cli(*job, "--label", "random,mask_repeats=true=Chance")
    assert list(load_result("a.json").outcomes) == ["Chance", "heuristic"]
    with pytest.raises(InputError, match="one label"):
        load_result("a.json").labelled({"Chance": "heuristic"})
