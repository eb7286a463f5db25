"""Saved results: reading them, comparing them, and setting them for a paper."""

import csv
import json
import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest
from markdown_it import MarkdownIt
from pylatexenc.latex2text import LatexNodes2Text

from helpers import ROOT
from solitaire_agents import RESIGN, compare, evaluate, load_policy, load_result, solve
from solitaire_agents.evaluation.result import combined
from solitaire_agents.policies.history import History, Training
from solitaire_envs import InputError, describe
from solitaire_envs.registry import find_game

RELEASED = ROOT / "tests/released"
WRAP = {"wrap": True}


def first_legal(observations, masks):
    return masks.argmax(axis=1)


def always_zero(observations, masks):
    return np.zeros(len(masks), int)


def counts(result):
    figures = result.to_dict()
    for columns in figures["outcomes"].values():
        columns.pop("no_row", None)  # which old files lack
    return {key: figures[key] for key in ("deals", "outcomes", "comparisons", "recipes", "ceiling")}


def test_a_saved_result_reads_back_whole(tmp_path):
    players = {"a": load_policy(always_zero, group="mine"), "b": load_policy(first_legal, group="mine"), "c": "random"}
    result = evaluate("golf", players, [3, 100, *range(20, 60)], baseline="c", seed=2, on_illegal="forfeit")
    result.save_json(tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text()) == result.to_dict()
    assert load_result(tmp_path / "a.json").to_dict() == result.to_dict()
    result.save_csv(tmp_path / "b.csv")
    with pytest.raises(InputError, match="State what followed: --on-illegal"):
        load_result(tmp_path / "b.csv", options={})
    bare = load_result(tmp_path / "b.csv", options={}, on_illegal="forfeit")
    assert bare.to_dict()["outcomes"] == result.to_dict()["outcomes"] and "as stated" in str(bare)


def test_comparing_saved_results_equals_playing_together(cli, tmp_path):
    evaluate("golf", first_legal, "test:300").save_json("a.json")
    evaluate("golf", "random", np.arange(400, 100, -1)).save_json("b.json")
    table = cli("compare", "a.json", "b.json", "--baseline", "random", "--json", "c.json", "--report", "c.html")
    together = evaluate("golf", [first_legal, "heuristic"], "101-300", baseline="random")
    assert counts(load_result("c.json")) == counts(together)
    assert "Only the 200 deals that the results have in common" in table
    assert "heuristic is better than random" in (tmp_path / "c.html").read_text()
    assert "would replace the input" in cli("compare", "a.json", "b.json", "--json", "a.json", status=2)
    assert "Did you mean 'random'" in cli("compare", "a.json", "b.json", "--baseline", "randon", status=2)


def test_namesakes_that_played_other_games_are_kept_apart():
    result = compare([evaluate("golf", "random", "test:30", seed=seed) for seed in (0, 1)])
    assert list(result.outcomes) == ["random (result 1)", "heuristic", "random (result 2)"]
    assert result.baseline.name == "heuristic" and "different seeds: 0, 1" in str(result)


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"options": {"wrap": True}}, "result 1 has wrap=false, and result 2 has wrap=true"),
        ({"max_steps": 99}, "max_episode_steps=200, and result 2 has max_episode_steps=99"),
        ({"on_illegal": "ignore"}, "on_illegal=forfeit, and result 2 has on_illegal=ignore"),
        ({"deals": "6-9"}, "no deal in common"),
        ({"game": "aces_up"}, "result 1 holds golf; result 2 holds aces_up"),
    ],
)
def test_results_that_cannot_be_paired_are_refused_by_name(other, cause):
    job = {"game": "golf", "policies": always_zero, "deals": "1-5", "on_illegal": "forfeit"}
    with pytest.raises(InputError, match=cause):
        compare([evaluate(**job), evaluate(**job | other)])


def test_a_result_of_the_first_release_takes_its_outcomes_from_its_csv(cli, tmp_path):
    stored = json.loads((RELEASED / "result.json").read_text())
    for name in "result.json", "result.csv":
        again = load_result(RELEASED / name).to_dict()
        assert again["comparisons"] == [
            pytest.approx(each | {"ci95": pytest.approx(each["ci95"])}) for each in stored["comparisons"]
        ]
        assert [each["settings"] for each in again["results"]] == [each["settings"] for each in stored["results"]]
    shutil.copy(RELEASED / "result.json", "old.json"), shutil.copy(RELEASED / "result.csv", "outcomes.csv")
    evaluate("golf", first_legal, "test:200").save_json("new.json")
    assert "Give the CSV" in cli("compare", "old.json", "new.json", status=2)
    whole = compare(["old.json", "outcomes.csv", "new.json"])
    assert list(whole.outcomes) == ["ppo_run", "random", "heuristic", "first_legal"] and whole.notes == []
    assert (
        counts(bare := compare(["outcomes.csv", "new.json"], options={})) == counts(whole)
        and "as stated" in bare.notes[0]
    )
    with pytest.raises(InputError, match=r"outcomes\.csv was played under other rules"):
        compare(["outcomes.csv", evaluate("golf", "random", "test:20", options=WRAP)], options=WRAP)
    evaluate("golf", "random", "test:200").save_csv("old.csv")  # of another evaluation
    assert "Give the CSV" in cli("compare", "old.json", status=2)


HEADER = "game,deal,policy,won,truncated,cards_cleared,moves\n"


@pytest.mark.parametrize(
    "content",
    [
        HEADER + "golf,1000,'=a,1,0,35,50\ngolf,2,'=a,0,0,9,25\ngolf,2,b,1,0,35,51\ngolf,1000,b,0,0,8,24\n",
        "March\r\n;;\r\nPolicy;Deal;Game;Won;Truncated;Cards cleared;Moves\r\n=a;1000,0;Golf;TRUE;FALSE;35;50\r\n"
        "b;1 000;golf;0;0;8;24\r\n;;\r\n=a;2;golf;0;0;9;25\r\nb;2;golf;1;0;35;51\r\n",
    ],
)
def test_outcome_tables_as_people_save_them(tmp_path, content):
    (tmp_path / "a.csv").write_text(content, "utf-16", newline="")
    result = load_result(tmp_path / "a.csv", options={})
    assert result.deals.tolist() == [1000, 2] and {
        name: each[["won", "truncated", "cards_cleared", "moves"]].tolist() for name, each in result.outcomes.items()
    } == {
        "=a": [(True, False, 35, 50), (False, False, 9, 25)],
        "b": [(False, False, 8, 24), (True, False, 35, 51)],
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("deal\n1\n", "needs the columns"),
        (HEADER, "no outcomes"),
        (HEADER + "golf,1,a,2,0,1,1", "line 2: won must be from 0 to 1"),
        (HEADER + "golf,1,a,0,0,1,1\nTotal,,,0,0,1,1", "line 3: deal must be .* Each row must be one game"),
        (HEADER + "golf,1,a,0,0,1", "line 2: moves"),
        (HEADER + "golf,1,a,0,0,1,1\ngolf,1,a,1,0,1,1", "two outcomes of a on deal 1"),
        (HEADER + "golf,1,a,0,0,1,1\ngolf,2,b,0,0,1,1", "deal 1 for only one of a and b"),
        (HEADER + "chess,1,a,0,0,1,1", "Unknown game 'chess'"),
    ],
)
def test_bad_outcome_tables(tmp_path, content, cause):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(InputError, match=cause):
        load_result(tmp_path / "a.csv")


@pytest.mark.parametrize("bad", [None, [], "x", {"x": 1}, 1e400])
def test_an_edited_result_is_read_or_refused_in_words(cli, tmp_path, bad):
    good, refused = evaluate("golf", "random", "test:3").to_dict(), 0
    edits = [good | {key: bad} for key in good]
    edits += [good | {"results": [good["results"][0] | {key: bad}, good["results"][1]]} for key in good["results"][0]]
    for edited in edits:
        (tmp_path / "a.json").write_text(json.dumps(edited))
        try:
            assert "heuristic" in str(compare("a.json"))
        except InputError as error:
            refused += 1
            assert len(str(error)) < 400
    assert refused >= 8
    assert "not a result" in cli("compare", RELEASED / "solve.json", status=2)


def test_names_stay_text_in_markdown_and_latex(tmp_path):
    names = ["a|b <i>*c*</i> _d_ e_f `g` [h](i)\n# j &amp; \\", "[k] 100% $x^2$ \\input{l} --m", "1. n"]
    result = evaluate("golf", dict.fromkeys(names, first_legal), "test:3")
    result.save_table(tmp_path / "a.MD"), result.save_table(tmp_path / "a.tex")
    tokens = MarkdownIt().enable("table").parse((tmp_path / "a.MD").read_text())
    texts = [token.children for token in tokens if token.children]
    assert all(len(parts) == 1 and parts[0].type == "text" for parts in texts)
    assert {name.replace("\n", r"\n") for name in names} < {parts[0].content for parts in texts}
    assert not any("list" in token.type or "heading" in token.type for token in tokens)
    latex = (tmp_path / "a.tex").read_text()
    rows = [line for line in latex.split(r"\bottomrule")[0].splitlines() if line.endswith(r"\\")]
    assert len(rows) == 5 and len({len(re.findall(r"(?<!\\)&", row)) for row in rows}) == 1
    (row,) = (row for row in rows if "k]" in row.replace(r"\allowbreak{}", ""))
    plain = LatexNodes2Text().latex_to_text(row.replace(r"\allowbreak{}", ""))
    assert r"100% $x" in plain and r"\input" in plain and "--m" in plain


@pytest.mark.slow
def test_latex_tables_compile_and_fit_an_article(tmp_path):
    signs = "".join(map(chr, [*range(32, 0x500), *range(0x2000, 0x2700), 0x65E5, 0x1F0A1]))
    names = ["ε-greedy", "[a]", "*b", "runs/a_long_folder/" * 5, "W" * 60, *re.findall("(?s).{1,150}", signs)]
    evaluate("golf", dict.fromkeys(names, first_legal), "test:3").save_table(tmp_path / "names.tex")
    evaluate("golf", {"pretrained+search": first_legal}, "test:10000").save_table(tmp_path / "usual.tex")
    suite_of(dict.fromkeys(names[:7], first_legal)).save_table(tmp_path / "suite.tex")
    suite_of({f"method {number}": first_legal for number in range(4)}).save_table(tmp_path / "five.tex")
    assert all((tmp_path / f"{name}.tex").read_text().count(r"\begin{tabular}") == 1 for name in ("usual", "five"))
    inputs = "\n\n".join(rf"\input{{{name}}}" for name in ("usual", "suite", "five", "names"))
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{inputs}\end{{document}}"
    (tmp_path / "paper.tex").write_text(document)
    done = subprocess.run(["pdflatex", "-interaction=batchmode", "-draftmode", "paper"], cwd=tmp_path)
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert done.returncode == 0, re.findall(r"(?m)^!.*\n.*\n.*", log)
    assert not re.findall(r"Overfull \\hbox.*|Missing character.*", log)
    assert r"\varepsilon" in (tmp_path / "names.tex").read_text()


@pytest.mark.parametrize("name", ["naïve Müller", "a\r=cmd()", " =1", "'=1", "\x1b[2Jb", 'a,"b"\n'])
def test_a_name_stays_one_cell_and_reads_back(tmp_path, name):
    result = evaluate("golf", {name: first_legal}, "test:3")
    result.save_csv(tmp_path / "a.csv")
    lines = (tmp_path / "a.csv").read_bytes().decode().splitlines()
    cells = [cell for row in csv.reader(lines) for cell in row]
    assert len(lines) == 7 and all(cell.isprintable() and not cell.strip().startswith("=") for cell in cells)
    assert str(result).replace("\n", "").isprintable()
    if name.isprintable():
        assert name.strip() in load_result(tmp_path / "a.csv", options={}).outcomes
    result.save_json(tmp_path / "a.json")
    assert load_result(tmp_path / "a.csv").to_dict() == result.to_dict()


def test_resigned_games_are_counted_in_every_file(tmp_path):
    result = evaluate("golf", {"quitter": lambda observations, masks: np.full(len(masks), RESIGN)}, "test:4")
    assert result.resigned["quitter"].all() and "resigned: games that" in str(result)
    assert result.outcomes["quitter"]["resigned"].all()
    result.save_csv(tmp_path / "a.csv")
    result.save_json(tmp_path / "b.json")
    for again in load_result(tmp_path / "a.csv", options={}), load_result(tmp_path / "b.json"):
        assert [each["resigned"] for each in again.to_dict()["results"]] == [4, 0]


def test_a_csv_without_its_json_needs_its_rules_stated(cli):
    evaluate("golf", "random", "test:50", options=WRAP).save_csv("w.csv")
    assert "--default-rules" in cli("compare", "w.csv", status=2)
    assert "wrap=true" in cli("compare", "w.csv", "--option", "wrap=true", "--json", "stated.json")
    assert list(compare(["stated.json", evaluate("golf", "random", "test:50", options=WRAP)]).outcomes) == [
        "random",
        "heuristic",
    ]
    assert "wrap=false" in cli("compare", "w.csv", "--default-rules")
    assert "Did you mean 'wrap'" in cli("compare", "w.csv", "--option", "warp=true", status=2)
    assert "record their own rules" in cli("compare", "stated.json", "--default-rules", status=2)


def test_a_csv_alone_needs_its_cap_stated(cli):
    evaluate("golf", "random", "test:50", max_steps=20).save_csv("short.csv")
    assert re.search(r"after 20 steps .* --max-steps N", cli("compare", "short.csv", "--default-rules", status=2))
    assert "at most 20 steps" in cli("compare", "short.csv", "--default-rules", "--max-steps", 20)
    assert "does not fit" in cli("compare", "short.csv", "--default-rules", "--max-steps", 19, status=2)


def seed_of_mine(seed):
    scores = 1 + np.random.default_rng(seed).random(8)
    return load_policy(lambda observations, masks: (masks * scores).argmax(axis=1), group="mine")


def test_a_seed_that_two_results_hold_counts_once():
    whole = evaluate("golf", {f"seed {seed}": seed_of_mine(seed) for seed in range(3)}, "test:100")
    again = compare([whole, evaluate("golf", {"s2": seed_of_mine(2)}, "test:200")], baseline="s2")
    assert again.to_dict()["recipes"][0]["policies"] == ["seed 0", "seed 1", "seed 2"]
    assert again.baseline.name == "seed 2" and "s2 of result 2 played the same games as seed 2" in str(again)
    parts = [evaluate("golf", {"mine": seed_of_mine(seed)}, "test:100") for seed in range(3)]
    assert len(compare([compare(parts), parts[2]]).entries) == 4


def test_identical_seeds_have_the_interval_of_each():
    figures = evaluate("golf", {name: seed_of_mine(0) for name in "abc"}, "test:40").to_dict()
    (method,) = figures["recipes"]
    assert method["ci95"] == pytest.approx(figures["results"][0]["ci95"])
    assert method["difference_ci95"] == pytest.approx(figures["comparisons"][0]["ci95"])


def test_compare_first_says_which_result_is_better(tmp_path):
    weak, strong = (evaluate("golf", policy, "test:600", options=WRAP) for policy in ("random", first_legal))
    result = compare([weak, strong])
    (contest,) = result.to_dict()["head_to_head"]
    paired, _ = compare([strong, weak], baseline="random").to_dict()["comparisons"]
    assert (contest["ci95"], contest["p_value"]) == (paired["ci95"], paired["p_value"])
    assert str(result).split("\n\n")[3].startswith("first_legal is better than random, by")
    result.save_json(tmp_path / "a.json")
    assert load_result(tmp_path / "a.json").to_dict() == result.to_dict()
    seeds = evaluate("golf", {name: seed_of_mine(seed) for seed, name in enumerate("ab")}, "test:600", options=WRAP)
    (contest,) = compare([weak, seeds]).to_dict()["head_to_head"]
    assert (contest["policies"], contest["opponents"], contest["p_value"]) == (["random"], ["a", "b"], None)


def test_warnings_come_first_and_every_table_shows_sample():
    sampled = load_policy(RELEASED / "ppo_run", sample=True)
    text = str(compare([evaluate("golf", {"mine": sampled}, "test:5"), evaluate("golf", "random", "test:9")]))
    assert text.index("Warning: Only the 5 deals") < text.index("win rate") < text.index("sample: ")
    assert re.search(r"mask_repeats +sample", text) and re.search(r"(?m)^mine .* no +yes", text)
    two = combined([evaluate("golf", {"mine": sampled}, 1), evaluate("aces_up", {"mine": "random"}, 1)])
    assert re.search(r"(?m)^golf .* •‡ ", str(two))


def suite_of(policies, deals="test:60"):
    return combined([evaluate(game, policies, deals) for game in ("golf", "aces_up")])


def test_the_mean_of_several_games(cli, tmp_path):
    golf = evaluate("golf", {"random": "random", "mine": RELEASED / "ppo_run", "first": first_legal}, "test:300")
    suite = combined([golf, evaluate("aces_up", {"random": "random", "mine": first_legal}, "test:100")])
    suite.save_json("all.json")
    content = json.loads((tmp_path / "all.json").read_text())
    rates = {name: np.mean([game.outcomes[name]["won"].mean() for game in suite]) for name in suite["aces_up"].outcomes}
    mean = content["mean"]
    assert {each["policy"]: each["win_rate"] for each in mean["results"]} == pytest.approx(rates)
    assert mean["comparisons"][1]["difference"] == pytest.approx(rates["mine"] - rates["heuristic"])
    assert mean["results"][1]["trained_on"] == ["golf"]
    for part in "results", "comparisons":
        assert mean[part][0].keys() == content["games"][0][part][0].keys()
    assert load_result("all.json").to_dict() == content == compare("all.json").to_dict() and suite.mean == mean
    assert load_result("all.json", "golf").to_dict() == golf.to_dict()
    table = cli("compare", "all.json", "--table", "all.tex", "--report", "all.html")
    assert "Over the 2 games: mine and heuristic cannot be told apart" in table
    assert all("mean win rate" in (tmp_path / name).read_text() for name in ("all.tex", "all.html"))


@pytest.mark.filterwarnings("ignore:.*trained")
def test_a_described_game_opens_without_its_file_and_an_edit_is_another_game(cli, tmp_path):
    rules = 'name = "mine"\nbuild = "alternate"\nmove = "run"\nempty = "any"\nstock = "waste"'
    descriptions = []
    for name, piles in ("a", [3, 3, 3]), ("b", [3, 3, 4]):
        (tmp_path / "mine.toml").write_text(f"piles = {piles}\n{rules}")
        policy = load_policy(first_legal, encoding="cards")
        descriptions.append(find_game("mine.toml").description)
        policy.training = Training("mine", {}, history=History.of([find_game(descriptions[0])], {}))
        result = evaluate("mine.toml", policy, "test:3", baseline=policy, max_steps=9)
        result.save_json(f"{name}.json")
    result.save_csv("alone.csv")
    assert load_result("alone.csv", "mine.toml", options={}, max_steps=9).arena.game is result.arena.game
    (tmp_path / "mine.toml").unlink()
    first, second = load_result("a.json").to_dict(), load_result("b.json").to_dict()
    assert second == result.to_dict() and first["description"]["piles"] == [3, 3, 3]
    assert [each["results"][0]["trained_on"] for each in (first, second)] == [["mine"], []]
    assert "descriptions of mine differ in piles" in cli("compare", "a.json", "b.json", status=2)


def test_compare_names_the_games_that_it_leaves_out():
    result = compare([suite_of("random"), evaluate("golf", first_legal, "test:60")])
    assert "Left out: aces_up of result 1." in str(result)


def test_only_a_game_with_hidden_cards_is_said_to_hide_them():
    shown = evaluate("golf", "random", "test:5", options={"open_stock": True})
    text = str(combined([shown, evaluate("aces_up", "random", "test:5")]))
    assert "In aces_up it sees the hidden cards" in text and "defaults; open_stock=true in golf." in text


@pytest.mark.filterwarnings("ignore:.*trained under other rules")
def test_a_learning_curve_stands_beside_the_heuristic_under_its_own_terms(tmp_path):
    run = shutil.copytree(RELEASED / "ppo_run", tmp_path / "run")
    description = json.loads((run / "agent.json").read_text()) | {"curve": [[1, 0.1], [2, 0.2]]}
    description["recipe"] |= {"options": WRAP, "validation_deals": "validation:200"}
    (run / "agent.json").write_text(json.dumps(description | {"heuristic_win_rate": 0.77}))
    result = evaluate("golf", run, "test:5", options={"wrap": False}, max_steps=10)
    result.save_json(tmp_path / "a.json")
    for each in result, load_result(tmp_path / "a.json"):
        each.save_report(tmp_path / "a.html")
        assert "heuristic: 77.00%" in (tmp_path / "a.html").read_text()


def test_declared_seeds_and_sweep_folders_are_averaged(cli, tmp_path):
    for seed in (2, 10):
        run = shutil.copytree(RELEASED / "ppo_run", tmp_path / f"sweep/seed{seed}")
        description = json.loads((run / "agent.json").read_text())
        description["recipe"]["seed"] = seed
        (run / "agent.json").write_text(json.dumps(description))
    game = description["recipe"]["game"]
    policies = shlex.split("--policy sweep,mask_repeats=false --policy random,group=A/b --policy heuristic,group=A/b")
    table = cli("evaluate", game, *policies, "--deals", "test:100", "--json", "a.json")
    figures = json.loads((tmp_path / "a.json").read_text())
    swept, declared = figures["recipes"]
    assert swept["policies"] == ["sweep/seed2,mask_repeats=false", "sweep/seed10,mask_repeats=false"] and swept[
        "seeds"
    ] == [2, 10]
    assert declared["win_rate"] == pytest.approx(np.mean([each["win_rate"] for each in figures["results"][2:4]]))
    assert "mean of 2 seeds (sweep)" in table and "mean of 2 seeds (A/b)" in table
    for seed in (2, 10):
        evaluate(game, f"sweep/seed{seed},mask_repeats=false", "test:100").save_json(f"{seed}.json")
    assert compare(["2.json", "10.json"]).to_dict()["recipes"] == [swept]
    assert list(evaluate(game, {"mine": "sweep"}, 1).outcomes)[:2] == ["mine/seed2", "mine/seed10"]
    assert "holds 2 runs" in cli("evaluate", game, "--baseline", "sweep", status=2)


def test_verdicts_from_solve_give_the_share_of_winnable_on_any_deals(cli, tmp_path):
    job = shlex.split("golf --deals validation:40 --option wrap=true")
    cli("solve", *job, "--json", "solved.json")
    cli("evaluate", *job, "--policy", "random", "--verdicts", "solved.json", "--json", "a.json")
    winnable = sum(each["verdict"] == "won" for each in solve("golf", "validation:40", options={"wrap": True}))
    figures = compare("a.json").to_dict()
    assert figures["ceiling"]["won"] == winnable > figures["results"][1]["wins"] > 0
    assert figures["results"][1]["share_of_winnable"] == figures["results"][1]["wins"] / winnable
    for other, cause in [
        ("golf --deals validation:40", "other rules: wrap=true"),
        ("golf --option wrap=true --deals 1", "none of these deals"),
        ("aces_up", "verdicts of golf, not of aces_up"),
    ]:
        assert cause in cli("evaluate", *other.split(), "--verdicts", "solved.json", status=2)
    assert "holds no verdicts" in cli("evaluate", *job, "--verdicts", "a.json", status=2)
    cli("review", *job, "--policy", "random", "--deals", "validation:2", "--nodes", "100", "--json", "review.json")
    assert "only the deals that a policy lost" in cli("evaluate", *job, "--verdicts", "review.json", status=2)


def test_results_and_verdicts_are_matched_by_their_rules_and_not_by_name(tmp_path):
    job = {"policies": "random", "deals": "test:20", "baseline": "random"}
    renamed = describe("tri_peaks") | {"name": "my_peaks"}
    mine = evaluate(renamed, **job | {"policies": first_legal})
    assert list(compare([evaluate("tri_peaks", **job), mine]).outcomes) == ["random", "first_legal"]
    assert list(compare([evaluate("tri_peaks", **job), mine], game=renamed).outcomes) == ["random", "first_legal"]
    flat = evaluate(renamed | {"wrap": False}, **job)
    assert len(compare([evaluate("tri_peaks", **job, options={"wrap": False}), flat]).entries) == 1
    with pytest.raises(InputError, match="wrap=true, and result 2 has wrap=false"):
        compare([evaluate("tri_peaks", **job), evaluate(renamed, **job, options={"wrap": False})])
    solve("golf", "validation:5", out=tmp_path / "solved.json")
    job |= {"deals": "validation:5", "verdicts": tmp_path / "solved.json"}
    ceilings = [evaluate(game, **job).to_dict()["ceiling"] for game in ("golf", describe("golf") | {"name": "mine"})]
    assert ceilings[0] == ceilings[1] is not None
