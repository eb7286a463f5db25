import csv
import json
import os
import re
import shlex
import shutil
import time
import warnings

import gymnasium as gym
import numpy as np
import pytest
from typer.testing import CliRunner

from helpers import ROOT, random_action
from solitaire_agents import RESIGN, evaluate, load_policy, load_result, review, train
from solitaire_agents.cli import app
from solitaire_agents.policies.history import Training
from solitaire_agents.support.progress import progress_bar
from solitaire_envs import InputError
from solitaire_envs.registry import GAMES


def last_legal(observations, masks):
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


def noisy(observations, masks):
    return (np.random.random(masks.shape) * masks).argmax(axis=1)  # noqa: NPY002 (as careless users do)


class Remembering:
    """Uses chance and memory in the proper way."""

    encoding = "planes"

    def start(self, seeds):
        assert seeds.dtype == np.uint64
        generators = [np.random.default_rng(seed) for seed in seeds]
        return lambda observations, masks: [random_action(*pair) for pair in zip(generators, masks, strict=True)]


def test_outcomes_are_those_of_the_public_env():
    outcomes = evaluate("LUCKYPILES-V0", "heuristic", "test:40").outcomes["heuristic"]
    policy = load_policy("heuristic", game="lucky_piles")
    env = gym.make("LuckyPiles-v0", encoding=policy.encoding, mask_repeats=policy.mask_repeats)
    for deal, outcome in enumerate(outcomes, start=1):
        (observation, info), moves, terminated, truncated = env.reset(options={"deal": deal}), 0, False, False
        while not (terminated or truncated):
            observation, _, terminated, truncated, info = env.step(
                policy(observation[None], info["action_mask"][None])[0]
            )
            moves += 1
        fields = ["won", "truncated", "cards_cleared", "moves"]
        assert outcome[fields].item() == (info["is_success"], not terminated, info["cards_cleared"], moves)


@pytest.mark.slow
def test_outcomes_do_not_depend_on_workers():
    policies = ["random", "search", noisy, Remembering()]
    alone, shared = (evaluate("aces_up", policies, "test:60", workers=workers).outcomes for workers in (1, 2))
    assert list(alone) == ["random", "search", "noisy", "Remembering", "heuristic"]
    assert all((alone[name] == shared[name]).all() for name in alone)


@pytest.mark.parametrize("game", ["aces_up", "lucky_piles"])
def test_built_in_outcomes_depend_on_the_seed_and_not_on_other_deals(game):
    many, few, reseeded = (
        evaluate(game, ["random", "search"], deals, seed=seed).outcomes
        for deals, seed in [("1-90", 0), ("31-50", 0), ("31-50", 1)]
    )
    assert all((many[name][30:50] == few[name]).all() for name in many)
    assert (few["random"] != reseeded["random"]).any()


@pytest.mark.parametrize("batched", [True, False])
@pytest.mark.parametrize("on_illegal", ["raise", "forfeit", "ignore"])
def test_a_policy_may_resign(batched, on_illegal, tmp_path):
    def quitter(observations, masks):
        """Plays to the waste while it can, and gives up where it would have to deal."""
        plays = masks[..., :7]
        return np.where(plays.any(axis=-1), plays.argmax(axis=-1), RESIGN)

    policy = load_policy(quitter, batched=batched)
    result = evaluate("golf", policy, "test:40", on_illegal=on_illegal, keep_games=True)
    result.save_json(tmp_path / "a.json")
    result.save_games(tmp_path / "a.jsonl")
    figures = load_result(tmp_path / "a.json").to_dict()["results"][0]
    assert [figures[key] for key in ("resigned", "wins", "truncated", "illegal")] == [40, 0, 0, 0]
    for record in map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines()[:40]):
        assert record["ended"] == "resigned" and "deal" not in record["moves"]
        assert record["cards_cleared"] == len(record["moves"])
    assert result.outcomes["quitter"]["moves"].max() > 2 and result.resigned["quitter"].all()


def test_a_built_in_policy_follows_the_rules_of_the_evaluation():
    rules = {"wrap": True}
    loaded = {name: load_policy(name, game="golf") for name in ("heuristic", "search,nodes=20")}
    named = evaluate("golf", list(loaded), "test:48", options=rules).outcomes
    for name, outcomes in evaluate("golf", loaded, "test:48", options=rules).outcomes.items():
        assert (outcomes == named[name]).all()


def test_without_options_a_run_is_played_under_its_own_rules(tmp_path):
    recipe = {"game": "golf", "algorithm": "afterstate", "steps": 2000, "checkpoints": 1, "options": {"wrap": True}}
    run = train(recipe, tmp_path / "run", validation_deals="validation:5")
    stated = evaluate("golf", {"a": run}, "test:48", options={"wrap": True})
    for policy in run, load_policy(run), load_policy(run, game="golf"):
        assert evaluate("golf", {"a": policy}, "test:48").to_dict()["outcomes"] == stated.to_dict()["outcomes"]
    assert review("golf", run, 1, nodes=1).to_dict()["options"]["wrap"] is True


def test_each_score_is_shown_as_it_ends(cli, tmp_path):
    (tmp_path / "bad.py").write_text("def policy(observations, masks): raise KeyboardInterrupt")
    shown = cli("evaluate", "golf", "--policy", "random", "--policy", "bad.py:policy", "--deals", "1-40", status=130)
    assert "golf: random won 0 of 40 (0.00%)" in shown


def test_a_policy_that_changes_folder_moves_no_file(cli, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    moving = (
        f"import os; os.chdir({str(tmp_path / 'elsewhere')!r})\ndef policy(observations, masks): return masks.argmax(1)"
    )
    (tmp_path / "a.py").write_text(moving)
    (tmp_path / "b.py").write_text(moving)
    cli("evaluate", "golf", "--policy", "a.py:policy", "--policy", "b.py:policy", "--deals", 1, "--json", "a.json")
    os.chdir(tmp_path)
    cli("review", "golf", "--policy", "a.py:policy", "--deals", 2, "--json", "b.json")
    assert sorted(path.name for path in tmp_path.glob("*.json*")) == ["a.json", "b.json"]


def test_a_looping_policy_ends_at_the_cap_and_is_counted():
    def shuffler(observations, masks):
        return masks.argmax(axis=1)

    result = evaluate("lucky_piles", shuffler, "test:20", max_steps=30).to_dict()["results"][0]
    assert result["truncated"] >= 18 and result["moves"]["mean"] > 27
    (note,) = evaluate("lucky_piles", [shuffler, "random"], "test:20").notes
    assert re.match(r"shuffler loops: \d+ of its 20 games ended at the cap.* mask_repeats=true", note)


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        (lambda masks: np.where(np.arange(len(masks)) == 1, 0, 20), r"deal 8: it chose the illegal action 0 \(t0>t0\)"),
        (lambda masks: np.full(len(masks), np.nan), "deal 7: it returned NaN"),
        (lambda masks: np.full(len(masks), 21), "deal 7: it returned 21, which is not an action"),
        (lambda masks: np.full(len(masks), 19.5), "deal 7: it returned 19.5"),
        (lambda masks: masks, r"deal 7 .* shape \(3, 21\)"),
        (lambda masks: None, "deal 7 .* returned object"),
        (lambda masks: 1 / 0, "deal 7 .* raised ZeroDivisionError"),
    ],
)
def test_a_failing_policy_is_named_with_the_deal_and_the_move(answer, fault):
    moves = iter(range(1, 99))

    def mine(observations, masks):
        return answer(masks) if next(moves) == 3 else last_legal(observations, masks)

    with pytest.raises(InputError, match=f"policy mine failed at move 3 of {fault}"):
        evaluate("aces_up", mine, "7-9")


def test_the_command_writes_what_is_needed_to_repeat_it(cli, tmp_path):
    spec = f"{ROOT}/examples/my_policy.py:policy"
    table = cli(
        "evaluate",
        "Aces-Up",
        "--policy",
        spec,
        "--deals",
        "test:3000",
        "--option",
        "fill_gaps=True",
        "--json",
        "a.json",
        "--csv",
        "a.csv",
    )
    figures = json.loads((tmp_path / "a.json").read_text())
    assert figures.items() >= {"format": 1, "env_id": "AcesUp-v0", "deals": "1-3000", "max_episode_steps": 200}.items()
    assert figures["options"] == {"fill_gaps": True, "forced_discards": False, "lone_moves": True, "open_stock": False}
    (mine, heuristic), (comparison,) = figures["results"], figures["comparisons"]
    assert mine["policy"] == spec and 0 < mine["wins"] < heuristic["wins"] and figures["ceiling"] is None
    assert comparison["difference"] == pytest.approx(mine["win_rate"] - heuristic["win_rate"])
    assert "fill_gaps=true" in table and "test:3000" in table and f"{mine['win_rate']:.2%}" in table
    with (tmp_path / "a.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 6000 and sum(int(row["won"]) for row in rows if row["policy"] == spec) == mine["wins"]
    assert "test:3000" in cli("evaluate", "aces_up", "--policy", "random", "--deals", "a.csv")


def test_a_bad_output_path_is_reported_before_any_work(cli, tmp_path):
    (tmp_path / "old.json").write_text("earlier")
    (tmp_path / "bad.py").write_text("def policy(observations, masks): raise KeyboardInterrupt")
    arguments = "evaluate", "aces_up", "--policy", "bad.py:policy", "--json", "old.json"
    assert "no folder nowhere" in cli(*arguments, "--csv", "nowhere/a.csv", status=2)
    assert "Interrupted" in cli(*arguments, status=130)
    assert (tmp_path / "old.json").read_text() == "earlier"


def test_names_stay_text(tmp_path):
    result = evaluate("aces_up", {"=cmd|<script>$x^$": last_legal}, "test:200")
    result.save_csv(tmp_path / "a.csv")
    result.save_report(tmp_path / "a.html")
    assert (tmp_path / "a.csv").read_text().splitlines()[1].startswith("aces_up,1,'=cmd")
    for page in result._repr_html_(), (tmp_path / "a.html").read_text():
        assert "cmd|&lt;script&gt;" in page and "cmd|<" not in page


def test_the_table_says_what_cannot_be_told_apart():
    assert re.search(
        r"search and heuristic cannot be told apart: .* roughly [\d,]+ deals",
        str(evaluate("aces_up", "search", "test:400")),
    )


def test_interval_p_and_sentence_agree():
    """Five deals against none: a score interval alone lies above zero, and the exact test gives p = 0.06."""
    outcomes = evaluate("golf", "random", "test:300").outcomes
    telling = np.flatnonzero(outcomes["heuristic"]["won"] & ~outcomes["random"]["won"]) + 1
    five, six, two = (evaluate("golf", "heuristic", telling[:count], baseline="random") for count in (5, 6, 2))
    assert five.to_dict()["comparisons"][0]["ci95"][0] == 0 and "cannot be told apart" in str(five)
    assert six.to_dict()["comparisons"][0]["ci95"][0] > 0 and "heuristic is better than random, by 100.00" in str(six)
    assert "a difference of 100.00 points takes roughly 6 deals, not 2" in str(two)
    assert "random is worse than heuristic" in str(evaluate("golf", "random", telling[:6]))


def test_the_table_states_each_view_and_explains_its_columns():
    table = str(evaluate("aces_up", [Remembering(), "random,mask_repeats=true"], "test:5"))
    assert re.search(r"^Remembering .* planes +no\b", table, re.M)
    assert re.search(r"^random,mask_repeats=true .* cards +yes\b", table, re.M)
    assert all(f"\n{column}: " in table for column in ("at cap", "of winnable", "mask_repeats"))


def test_a_checkpoint_chosen_on_these_deals_is_noted():
    policy = load_policy(last_legal)
    policy.training = Training("aces_up", {}, validation_deals="3-20,1000001")
    with pytest.warns(UserWarning, match="checkpoint of last_legal was chosen on 8 of these deals"):
        assert "chosen on 8" in evaluate("aces_up", policy, "test:10").to_dict()["notes"][0]
    assert evaluate("aces_up", policy, "validation:5").notes == []


@pytest.mark.parametrize(
    "single", [lambda observation, mask: 20 if mask[20] else 0, lambda observation, mask: int(mask.argmax())]
)
def test_a_policy_written_for_one_game_gets_a_hint(single):
    with pytest.raises(InputError, match=r"gets a whole batch.*batched = False"):
        evaluate("aces_up", single, "test:500")


def test_no_output_replaces_an_input(cli, tmp_path):
    (tmp_path / "my.csv").write_text("1\n2\n")
    shutil.copy(ROOT / "examples/my_policy.py", "mine.py")
    shutil.copytree(ROOT / "agents/solitaire_agents/games/aces_up/agents/aces_up", "sweep/run")
    (tmp_path / "link.csv").symlink_to("my.csv")
    cli("solve", "aces_up", "--deals", "1", "--json", "solved.json")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    for arguments in (
        "--deals my.csv --csv my.csv",
        "--deals my.csv --games link.csv",
        "--policy mine.py:policy --report mine.py",
        "--baseline mine.py:policy --policy random --json mine.py",
        "--policy sweep --json sweep/run/agent.json",
        "--verdicts solved.json --json solved.json",
    ):
        assert "would replace the input" in cli("evaluate", "aces_up", *arguments.split(), status=2)
    assert all(path.read_bytes() == content for path, content in before.items())


def test_when_a_file_cannot_be_written_the_table_and_the_other_files_still_are(tmp_path):
    arguments = shlex.split("evaluate aces_up --policy random --deals test:20 --json /dev/full --csv")
    done = CliRunner().invoke(app, [*arguments, str(tmp_path / "a.csv")], catch_exceptions=False)
    assert done.exit_code == 2 and "Cannot write /dev/full: No space" in done.stderr and "--resume" in done.stderr
    assert "win rate" in done.stdout and len((tmp_path / "a.csv").read_text().splitlines()) == 41


def test_an_error_in_one_of_several_games_names_it():
    def golfer(observations, masks):
        return last_legal(observations, masks) if masks.shape[1] == 8 else 1 / 0

    with pytest.raises(InputError, match=r"^aces_up: The policy golfer failed"):
        evaluate(["golf", "aces_up"], golfer, 1)


def test_long_work_shows_its_progress_in_a_log(monkeypatch, capsys):
    def waiting(observations, masks):
        deadline = time.monotonic() + 60
        while "% done" not in "".join(printed) and time.monotonic() < deadline:
            printed.append(capsys.readouterr().err)
            time.sleep(0.01)
        return last_legal(observations, masks)

    printed = []
    monkeypatch.setattr("solitaire_agents.support.progress.SECONDS_BETWEEN_LINES", 0.05)
    evaluate("golf", waiting, 1)
    assert re.search(r"0% done, 0:\d\d:\d\d so far", "".join(printed))


def test_a_log_counts_the_items_that_are_tracked():
    with progress_bar() as bar:
        assert [bar.tasks[0].percentage for _ in bar.track("abcd", description="letters")] == [0, 25, 50, 75]


def test_warnings():
    with pytest.warns(UserWarning, match="2 of these deals are training deals"):
        evaluate("aces_up", "random", "9999999-10000001")
    with pytest.warns(UserWarning, match="1 duplicate"):
        assert evaluate("aces_up", "random", [3, 1, 3]).to_dict()["deals"] == "3,1"
    with pytest.warns(UserWarning, match="trained under other rules: fill_gaps=false"):
        assert "other rules" in str(evaluate("aces_up", "pretrained", 1, options={"fill_gaps": True}))
    with warnings.catch_warnings(action="error"):
        assert "pretrained" not in evaluate("aces_up", deals=1, options={"fill_gaps": True}).outcomes


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ace_up"], "Did you mean 'aces_up'"),
        (["aces_up", "--policy", "heuristik"], "Did you mean 'heuristic'"),
        (["aces_up", "--policy", "search,node=5"], "Did you mean 'nodes'"),
        (["aces_up", "--policy", "search,nodes=-1"], "whole number"),
        (["aces_up", "--policy", "heuristic,encoding=planes"], "only with the encoding 'cards'"),
        (["aces_up", "--policy", "missing.py:policy"], "There is no file"),
        (["aces_up", "--policy", "os:nothing"], "name in os"),
        (["aces_up", "--policy", "sb3:missing.zip"], "no file missing.zip"),
        (["aces_up", "--policy", "."], "not a run folder"),
        (["golf", "--policy", ROOT / "agents/solitaire_agents/games/aces_up/agents/aces_up"], "cannot play golf"),
        (["aces_up", "--policy", "~nobody9/x"], "no file or folder ~nobody9/x"),
        (["aces_up", "--policy", "~nobody9/x.py:policy"], "no file ~nobody9/x.py"),
        (["aces_up", "--policy", "sb3:~nobody9/x.zip"], "no file ~nobody9/x.zip"),
        (
            ["aces_up", "--policy", ROOT / "examples/my_policy.py"],
            "as in " + str(ROOT / "examples/my_policy.py:policy"),
        ),
        (["aces_up", "--policy", ROOT / "tests/released/ppo_run/weights.safetensors"], "Name its run folder"),
        (["aces_up", "--policy", "heuristic,concurrency=2"], "Unknown setting of heuristic"),
        (["aces_up", "--policy", "heuristic,group="], "group must be a name"),
        (["aces_up", "--policy", f"{ROOT}/examples/my_policy.py:policy,concurrency=2"], "batched=false"),
        (["aces_up", "--on-illegal", "forfiet"], "Did you mean 'forfeit'"),
        (["aces_up", "--table", "a.docx"], ".md for Markdown"),
        (["aces_up", "--resume"], "needs an output file"),
        (["aces_up", "--option", "wrap=true"], "fill_gaps, forced_discards"),
        (["aces_up", "--option", "fill_gaps"], "key=value"),
        (["aces_up", "--max-steps", "0"], "max_steps"),
    ],
)
def test_bad_arguments(cli, arguments, cause):
    assert cause in cli("evaluate", *arguments, status=2)


@pytest.mark.parametrize("listed", ["golf,lucky_piles", pytest.param("all", marks=pytest.mark.slow)])
def test_several_games_in_one_table(cli, tmp_path, listed):
    table = cli("evaluate", listed, "--policy", "random", "--deals", "test:20", "--json", "all.json")
    games = json.loads((tmp_path / "all.json").read_text())["games"]
    assert [each["game"] for each in games] == (list(GAMES) if listed == "all" else listed.split(","))
    assert all(re.search(f"^{each['game']} +test:20", table, re.M) for each in games)
    assert re.search(r"^lucky_piles .* † ", table, re.M) and "† Played with mask_repeats" in table
    assert re.search(r"random is worse in \d+ \(.*lucky_piles", table) and "*" not in table
    assert cli("compare", "all.json") == table
    assert cli("compare", "all.json", "--game", "golf").startswith("Golf-v0")


@pytest.mark.parametrize(
    "content",
    [
        b"3\n1000\n42\n",
        b"\xef\xbb\xbf3\r\n\r\n 1000 \r\n42",
        b"My deals\n\n3\n1,000\n42.0\n",
        b"Results, March\r\n;;\r\nPolicy;DEAL;won\r\na,b;3;1\r\n;;\r\nc;1000,0;0\r\nd;42;1\r\n",
        b"policy,deal\na,3\n# a note\nb,1000\nc,42\n",
        b'Deals\n\npolicy,deal\n"x, y",3\nz,"1,000"\nz,42\n',
        "deal\tnote\n3\tété\n1000\t\n42\tx\n".encode("utf-16"),
        "note,Deal \nété,3\r,1000\r,42".encode("cp1252"),
    ],
)
def test_deal_files_as_people_save_them(tmp_path, content):
    (tmp_path / "deals.csv").write_bytes(content)
    assert evaluate("aces_up", "random", tmp_path / "deals.csv").deals.tolist() == [3, 1000, 42]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1\n\nfour\n", "line 3: 'four'"),
        ("12x\n4\n", "line 1: '12x'"),
        ("deal\n1.000\n", "line 2: '1.000'"),
        ("won,deal\n1,\n", "line 2: ''"),
        ("deal\n1\n#REF!\n", "line 3: '#REF!'"),
        ("policy,deal\na,3\nGrand Total,3\n", "line 3: 'Grand Total' may begin a row of totals.* delete the row"),
        ("3\nTotal\n3\n", "line 2: 'Total' is not a deal number"),
        ("deal\n-4\n", "line 2: '-4'"),
        ("4294967296", "line 1: deal 4294967296 is out of range"),
        ("deal\n", "holds 0 deals"),
        ("PK\x03\x04\0\0\0", "not a text file"),
    ],
)
def test_bad_deal_files(tmp_path, content, cause):
    (tmp_path / "deals.csv").write_text(content)
    with pytest.raises(InputError, match=cause):
        evaluate("aces_up", "random", tmp_path / "deals.csv")
