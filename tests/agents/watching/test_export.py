"""Exports of suites and in other encodings than their player's, and one that is stopped."""

import runpy
import signal
import subprocess

import numpy as np
import pytest

from helpers import COMMAND, ROOT, wait_for
from solitaire_agents import evaluate

pytestmark = pytest.mark.slow
DEALS = "validation:12"


@pytest.fixture
def exported(cli, tmp_path, monkeypatch):
    import minari

    def export(games, *arguments):
        cli("export", games, "mine/games-v0", *arguments)
        return minari.load_dataset("mine/games-v0")

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    return export


def replayed_wins(dataset):
    """Every episode must be one of the recovered env, with no illegal action."""
    env = dataset.recover_environment()
    wins = []
    for episode, start in zip(dataset, dataset.storage.get_episode_metadata(dataset.episode_indices), strict=True):
        steps = [env.reset(seed=start.get("seed"), options=start["options"]), *map(env.step, episode.actions)]
        assert np.array_equal([step[0] for step in steps], episode.observations)
        assert not any(step[-1]["illegal_action"] for step in steps)
        wins.append(steps[-1][-1]["is_success"])
    return np.array(wins)


def test_a_planners_games_of_both_families_are_stored_as_menus_and_win_about_as_often(exported):
    games = ["klondike", "yukon", "tri_peaks"]
    dataset = exported(",".join(games), "--policy", "search", "--deals", DEALS)
    assert dataset.observation_space.shape == (33, 72) and dataset.recover_environment().games == games
    assert [episode.infos["game"][0] for episode in dataset] == [0] * 12 + [1] * 12 + [2] * 12
    own_wins = sum(evaluate(game, "search", DEALS).outcomes["search"]["won"].sum() for game in games)
    assert replayed_wins(dataset).sum() >= own_wins - 2 > 10


@pytest.mark.parametrize("policy", ["search", "heuristic"])
def test_raw_cards_store_the_very_games_of_a_policy_in_any_encoding(exported, policy):
    dataset = exported("yukon", "--policy", policy, "--deals", DEALS, "--encoding", "raw")
    outcomes = evaluate("yukon", policy, DEALS).outcomes[policy]
    assert (replayed_wins(dataset) == outcomes["won"]).all()
    assert [len(episode) for episode in dataset] == outcomes["moves"].tolist()


def test_the_solver_is_asked_again_where_the_menu_leaves_its_line(exported):
    wins = replayed_wins(exported("eight_off", "--policy", "solver", "--deals", DEALS, "--encoding", "menu"))
    assert len(wins) == 12 and wins.sum() >= 11


def test_several_games_need_an_encoding_that_they_share(cli, exported):
    assert "share only the encoding" in cli("export", "seen", "--encoding", "cards", status=2)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_export_leaves_no_dataset_and_runs_again(cli, tmp_path, monkeypatch, stop):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    export = ["export", "golf", "--policy", "random", "--deals"]
    with subprocess.Popen([*COMMAND, *export, "10000000-10009999"], stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: any(file.stat().st_size > 10**6 for file in tmp_path.rglob("*.hdf5")), process)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1] and process.returncode in (130, -signal.SIGKILL)
    assert not minari.list_local_datasets()
    cli(*export, "10000000-10000069")
    assert minari.load_dataset("golf/random-v0").total_episodes == 70 and list(minari.list_local_datasets())
    assert [path.name for path in tmp_path.iterdir()] == minari.namespace.list_local_namespaces() == ["golf"]


def test_ctrl_c_is_not_lost_in_a_finaliser(cli, tmp_path, monkeypatch):
    import minari

    class Handle:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    def create(*arguments, usual=minari.create_dataset_from_buffers, **keywords):
        Handle()
        return usual(*arguments, **keywords)

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    monkeypatch.setattr(minari, "create_dataset_from_buffers", create)
    assert "Interrupted" in cli("export", "golf", "--policy", "random", "--deals", "10000000", status=130)
    assert not list(tmp_path.iterdir())


def test_a_network_cloned_from_a_planners_menus_beats_the_heuristic(exported):
    games = "yukon,spider_two_suits"
    dataset = exported(games, "--policy", "pretrained", "--deals", "10000000-10000059")
    student = runpy.run_path(str(ROOT / "examples/clone_planner.py"))["clone"](dataset)
    (gain, _) = evaluate(games, student, "validation:150").to_dict()["mean"]["comparisons"]
    assert gain["policy"] == "student" and gain["ci95"][0] > 0
