"""What earlier releases showed and stored. Never rewrite the files that they wrote.

Release f09f310 wrote those in `released/`, and 770aa57 and 4678339 those in the folders of their names.
"""

import csv
import hashlib
import itertools
import json
import shutil
import sqlite3
from contextlib import closing

import gymnasium as gym
import numpy as np
import pytest

from helpers import ENCODINGS, ROOT, all_rules
from solitaire_agents import evaluate, load_policy, load_result, review, train
from solitaire_envs.core.identity import identity_of
from solitaire_envs.registry import SUITES, find_game

RELEASED = ROOT / "tests/released"
OPTIONS = {
    "AcesUp-v0": ("fill_gaps", "forced_discards", "lone_moves", "open_stock"),
    "LuckyPiles-v0": ("auto_play", "take_back", "same_suit"),
    "LuckyThirteen-v0": ("auto_play", "take_back"),
    "LuckierThirteen-v0": ("auto_play", "take_back"),
    "Golf-v0": ("wrap", "open_stock"),
    "MonteCarlo-v0": ("open_stock",),
}
DIGESTS = json.loads((RELEASED / "digests.json").read_text())
SECOND = RELEASED / "770aa57"
SECOND_DIGESTS = json.loads((SECOND / "digests.json").read_text())
THIRD = RELEASED / "4678339"


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def rules_learned_by(run):
    return [identity_of(each.game, each.options) for each in load_policy(run).training.history.learned]


def every_rule(env_id):
    if env_id in SECOND_DIGESTS:
        return all_rules(find_game(env_id))
    names = OPTIONS[env_id]
    return [dict(zip(names, on, strict=True)) for on in itertools.product([False, True], repeat=len(names))]


def digest_of_play(env_id, encoding, choose, options, **view):
    envs = gym.make_vec(env_id, 16, encoding=encoding, reward="progress", **options, **view)
    (observations, info), digest = envs.reset(seed=0), hashlib.md5()
    for step in range(120):
        actions = choose(observations, info["action_mask"], step)
        observations, rewards, terminated, truncated, info = envs.step(actions)
        for array in observations, info["action_mask"], rewards.round(9), terminated, truncated, info["deal"]:
            digest.update(array.tobytes())
    return digest.hexdigest()[:12]


def scattered(observations, masks, step):
    return [np.flatnonzero(mask)[(7 * step + row) % mask.sum()] for row, mask in enumerate(masks)]


def env_digests(env_id, encoding):
    return [
        digest_of_play(env_id, encoding, scattered, options, mask_repeats=bool(i % 2))
        for i, options in enumerate(every_rule(env_id))
    ]


def heuristic_digests(env_id):
    def digest(options):
        policy = load_policy("heuristic", game=env_id, options=options)
        view = {"mask_repeats": policy.mask_repeats}
        return digest_of_play(env_id, "cards", lambda *seen: policy(*seen[:2]), options, **view)

    return list(map(digest, every_rule(env_id)))


def winning_digests(env_id, path):
    """The heuristic's wins, move by move, and the cards that it clears in the rest. Where it gives up may change."""
    digests = []
    for options in every_rule(env_id):
        evaluate(env_id, "heuristic", "test:32", options=options, keep_games=True).save_games(path)
        games = map(json.loads, path.read_text().splitlines())
        played = [game["moves"] if game["won"] else game["cards_cleared"] for game in games]
        digests.append(hashlib.md5(json.dumps(played).encode()).hexdigest()[:12])
    return digests


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("env_id", DIGESTS | SECOND_DIGESTS)
def test_observations_masks_and_rewards_never_change(env_id, encoding):
    assert env_digests(env_id, encoding) == (DIGESTS | SECOND_DIGESTS)[env_id][encoding]


@pytest.mark.parametrize("env_id", SECOND_DIGESTS)
def test_the_heuristic_wins_the_same_games_under_every_option(env_id, tmp_path):
    assert winning_digests(env_id, tmp_path / "games.jsonl") == SECOND_DIGESTS[env_id]["heuristic"]


@pytest.mark.parametrize("env_id", OPTIONS)
def test_the_heuristic_makes_the_same_moves_under_every_option(env_id):
    assert heuristic_digests(env_id) == DIGESTS[env_id]["heuristic"]


@pytest.mark.parametrize(
    ("run", "spec", "table"),
    [
        ("ppo_run", "{}", "result.csv"),
        ("ppo_run", "sb3:{}/model.zip", "result.csv"),
        ("afterstate_run", "{}", "afterstate_run.csv"),
        ("770aa57/klondike_run", "{}", "770aa57/klondike_run.csv"),
        ("770aa57/klondike_run", "sb3:{}/model.zip", "770aa57/klondike_run.csv"),
        ("4678339/menu_run", "{}", "4678339/menu_run.csv"),
        ("4678339/menu_run", "sb3:{}/model.zip", "4678339/menu_run.csv"),
        ("4678339/model.zip", "sb3:{}", "4678339/model.csv"),
    ],
)
@pytest.mark.slow
def test_a_stored_run_plays_the_same_games(run, spec, table):
    rows = [row for row in rows_of(RELEASED / table) if row["policy"].removeprefix("sb3:") == (RELEASED / run).name]
    spec = spec.format(RELEASED / run)
    outcomes = evaluate(rows[0]["game"], spec, f"test:{len(rows)}").outcomes[spec]
    same = (outcomes["cards_cleared"] == [int(row["cards_cleared"]) for row in rows]) & (
        outcomes["moves"] == [int(row["moves"]) for row in rows]
    )
    assert (~same).sum() <= max(len(rows) // 60, 1)  # a score's last bits differ between processors


@pytest.mark.parametrize("run", ["ppo_run", "afterstate_run", "4678339/menu_run", "4678339/planner_run"])
@pytest.mark.slow
def test_a_half_finished_run_resumes(run, tmp_path):
    folder = shutil.copytree(RELEASED / run, tmp_path / "run")
    recipe, before = json.loads((folder / "config.json").read_text())["recipe"], (folder / "agent.json").read_text()
    train(recipe, folder, resume=True)
    (halfway,), curve = json.loads(before)["curve"], json.loads((folder / "agent.json").read_text())["curve"]
    assert len(curve) == 2 and curve[0] == halfway and halfway[0] < recipe["steps"] <= curve[1][0]
    assert rules_learned_by(folder) == rules_learned_by(RELEASED / run)


def test_a_stored_result_repeats():
    stored = json.loads((RELEASED / "result.json").read_text())
    with pytest.warns(UserWarning, match="duplicate"):  # its CSV lists each deal once for each policy
        again = evaluate(stored["game"], "random", RELEASED / "result.csv", options=stored["options"]).to_dict()
    for old, new in zip(stored["results"][1:], again["results"], strict=True):
        assert all(new[key] == old[key] for key in ("policy", "episodes", "wins", "settings"))
    assert again["deals"] == stored["deals"] and again.keys() >= stored.keys()


@pytest.mark.parametrize(("stored", "name"), [("solve.json", "a.json"), ("unfinished.json.partial", "a.json.partial")])
def test_a_stored_solve_job_resumes(cli, tmp_path, stored, name):
    shutil.copy(RELEASED / stored, tmp_path / name)
    cli("solve", "golf", "--deals", "test:12", "--json", "a.json", "--resume")
    assert json.loads((tmp_path / "a.json").read_text()) == json.loads((RELEASED / "solve.json").read_text())


def test_a_stored_replay_opens(cli):
    moves = json.loads((RELEASED / "replay.json").read_text())["moves"]
    shown = cli("replay", RELEASED / "replay.json")
    assert " ".join(moves) in shown and f"Won after {len(moves)} moves" in shown


def test_a_finished_klondike_run_is_extended(tmp_path):
    folder = shutil.copytree(SECOND / "klondike_run", tmp_path / "run")
    recipe = json.loads((folder / "config.json").read_text())["recipe"]
    before = json.loads((folder / "agent.json").read_text())["curve"]
    train(recipe, folder, resume=True, steps=recipe["steps"] + 1024)
    curve = json.loads((folder / "agent.json").read_text())["curve"]
    assert curve[:-1] == before and curve[-1][0] == recipe["steps"] + 1024


@pytest.mark.parametrize("name", ["result.json", "result.csv"])
def test_a_result_opens_with_each_deals_outcome(name):
    result = load_result(SECOND / name)
    assert result.to_dict()["options"]["wrap"] is True
    for row in rows_of(SECOND / "result.csv"):
        outcome = result.outcomes[row["policy"]][int(row["deal"]) - 1]
        assert all(outcome[field] == int(row[field]) for field in ("won", "truncated", "cards_cleared", "moves"))
    assert not result.resigned["random"].any()


def test_a_stored_games_file_opens(cli):
    for record in map(json.loads, (SECOND / "games.jsonl").read_text().splitlines()):
        shown = cli("replay", SECOND / "games.jsonl", "--deal", record["deal"], "--policy", record["policy"])
        assert f"after {len(record['moves'])} moves, with {record['cards_cleared']} of 35 cards" in shown


def test_a_stored_review_repeats():
    stored = json.loads((SECOND / "review.json").read_text())
    again = review("golf", "heuristic", "test:4").to_dict()
    assert again.keys() >= stored.keys()
    for old, new in zip(stored["results"], again["results"], strict=True):
        assert all(new[key] == old[key] for key in old if key != "words")


def test_a_stored_journal_resumes(cli, tmp_path):
    """The policy in tiring.py failed after six of twelve batches."""
    shutil.copy(SECOND / "tiring.py", tmp_path)
    journal = (SECOND / "unfinished.json.partial").read_text().splitlines()
    (tmp_path / "a.json.partial").write_text("\n".join(journal) + "\n")
    policies = "--policy", "random", "--policy", "tiring.py:policy"
    cli("evaluate", "golf", *policies, "--deals", "test:64", "--json", "a.json", "--csv", "a.csv", "--resume")
    for old, new in zip(rows_of(SECOND / "finished.csv"), rows_of(tmp_path / "a.csv"), strict=True):
        assert old.items() <= new.items()
    kept_seconds = sum(json.loads(line)["seconds"] for line in journal[1:5])
    assert load_result("a.json").to_dict()["results"][0]["seconds_per_game"] == pytest.approx(kept_seconds / 64)


def test_a_menu_run_remembers_the_games_of_its_first_weights():
    history = load_policy(THIRD / "menu_run").training.history
    assert history.options_in(find_game("whitehead"))[0]["passes"] == 3
    assert [history.includes(find_game(game), {}) for game in ("klondike", "yukon", "wasp")] == [True, True, False]
    assert history.includes(find_game("klondike"), {"draw": 1}) is None  # their options were not stored
    assert load_policy("generalist", "yukon").training.curve_games == SUITES["wide_seen"]


@pytest.mark.filterwarnings("ignore:.*does not record the options")
def test_a_stored_menu_run_brings_no_option_of_its_own_game_into_another():
    assert evaluate("klondike", THIRD / "menu_run", 1).arena.options == find_game("klondike").options


@pytest.mark.slow
def test_a_stored_planner_of_a_described_game_wins_as_often():
    """The planner may choose otherwise than it did, but its network must read the same tokens."""
    rows = [row for row in rows_of(THIRD / "planner_run.csv") if row["policy"] == "planner_run"]
    result = evaluate("yukon", {"run": THIRD / "planner_run"}, f"test:{len(rows)}")
    assert result.outcomes["run"]["won"].sum() >= sum(int(row["won"]) for row in rows) - 2 > 0
    assert result.notes == []


def test_a_result_of_several_games_opens_whole():
    stored = json.loads((THIRD / "result.json").read_text())
    result = load_result(THIRD / "result.json")
    for row in rows_of(THIRD / "result.csv"):
        outcome = result[row["game"]].outcomes[row["policy"]][int(row["deal"]) - 1]
        assert all(outcome[field] == int(row[field]) for field in ("won", "truncated", "cards_cleared", "moves"))
    for old, new in zip(stored["games"], result.to_dict()["games"], strict=True):
        assert all(new[key] == old[key] for key in ("description", "max_episode_steps", "notes"))
        assert new["options"].items() >= old["options"].items()
        assert [each["trained_on"] for each in new["results"]] == [each["trained_on"] for each in old["results"]]
    assert [each["win_rate"] for each in result.mean["results"]] == [
        each["win_rate"] for each in stored["mean"]["results"]
    ]


def test_a_stored_journal_of_several_games_resumes(cli, tmp_path):
    """The policy in tiring.py failed in the last of its four batches."""
    shutil.copy(THIRD / "tiring.py", tmp_path)
    shutil.copy(THIRD / "unfinished.json.partial", tmp_path / "a.json.partial")
    with closing(sqlite3.connect(tmp_path / "a.json.partial")) as journal:
        saved = journal.execute("SELECT content FROM records WHERE part = 'klondike/0'").fetchall()
    job = "klondike,yukon", "--policy", "tiring.py:policy", "--deals", "test:32"
    cli("evaluate", *job, "--json", "a.json", "--csv", "a.csv", "--resume")
    for old, new in zip(rows_of(THIRD / "finished.csv"), rows_of(tmp_path / "a.csv"), strict=True):
        assert old.items() <= new.items()
    kept_seconds = sum(json.loads(content)["seconds"] for (content,) in saved)
    seconds_per_game = load_result("a.json")["klondike"].to_dict()["results"][0]["seconds_per_game"]
    assert seconds_per_game == pytest.approx(kept_seconds / 32)
