"""The menu as text: in `TextPlay`, and for text policies in an evaluation."""

import copy
import re

import gymnasium as gym
import numpy as np
import pytest

from helpers import ROOT
from solitaire_agents import evaluate, load_policy
from solitaire_envs import TextPlay
from stand_in import chat_server, completion


def options_in(text):
    return re.findall(r"(?m)^(\d+)\. (.*)", text.rpartition("Options:")[2])


def last_option(text):
    return rf"Not 0, but \boxed{{{options_in(text)[-1][0]}}}"


def last_row(observations, masks):
    return masks.sum(axis=1) - 1


@pytest.mark.parametrize("env_id", ["Klondike-v0", "Pyramid-v0", "Golf-v0"])
def test_words_play_the_game_that_numbers_play_and_ask_only_where_there_is_a_choice(env_id):
    words, numbers = (gym.make(env_id, encoding="menu", reward="progress") for _ in range(2))
    words = TextPlay(words)
    for deal in range(1, 4):
        text, info = words.reset(options={"deal": deal})
        ours, is_over = np.array([0.0, info["moves"]]), False
        while not is_over:
            options = options_in(text)
            assert [int(number) for number, _ in options] == np.flatnonzero(info["action_mask"]).tolist()
            assert len({told for _, told in options}) == len(options) > 1 and text in words.observation_space
            text, reward, is_over, _, info = words.step(last_option(text))
            ours += reward, info["moves"]
        _, info = numbers.reset(options={"deal": deal})
        theirs, is_over = np.array([0.0, info["moves"]]), False
        while not is_over:
            _, reward, is_over, _, info = numbers.step(info["action_mask"].sum() - 1)
            theirs += reward, info["moves"]
        assert ours == pytest.approx(theirs) and words.unwrapped.position() == numbers.unwrapped.position()


@pytest.mark.parametrize("env_id", ["Klondike-v0", "TriPeaks-v0"])
def test_the_text_tells_nothing_of_hidden_cards(env_id):
    env = TextPlay(gym.make(env_id, encoding="menu"))
    text, _ = env.reset(options={"deal": 5})
    for _ in range(6):
        twin = copy.deepcopy(env)
        twin.unwrapped.resample_hidden(1)
        assert twin.unwrapped.position() != env.unwrapped.position()
        with pytest.warns(UserWarning, match="illegal"):
            assert twin.step("Hm.")[0].endswith(text[text.index("The table:") :])
        text, *_ = env.step(last_option(text))


@pytest.mark.filterwarnings("ignore:An illegal action")
@pytest.mark.parametrize(
    ("reply", "action"),
    [
        *[(each, 1) for each in (r"\boxed{1}", r"\boxed{\text{Option 1}}", "**Answer:** 1", r"\boxed{0} \boxed{01}")],
        *[(each, None) for each in ("I take 1", r"\boxed{1, 2}", r"\boxed{31}", r"\boxed{99}", r"\boxed{-1}")],
        *[(each, None) for each in (r"<think>\boxed{1}", r"\boxed{t3>f}", "&#" + "9" * 5000)],
    ],
    ids=range(12),
)
def test_a_reply_names_one_number(reply, action):
    env = TextPlay(gym.make("Klondike-v0", encoding="menu"))
    env.reset(options={"deal": 3})
    *_, info = env.step(reply)
    assert env.last_action == action and info["illegal_action"] == (action is None) == bool(env.complaint)


def test_a_game_that_needs_no_choice_is_paid_at_the_first_step():
    env = TextPlay(gym.make("Yukon-v0", encoding="menu"))
    position = {
        "tableau": [["KS"], *[[]] * 6],
        "face_down": [0] * 7,
        "foundations": dict.fromkeys("CDH", 13) | {"S": 12},
    }
    env.reset(options={"position": position})
    text, reward, terminated, _, info = env.step("")
    assert (reward, terminated, info["illegal_action"]) == (1, True, False) and "won" in text


def test_a_mix_of_games_states_the_rules_of_each():
    env = TextPlay(gym.make("Solitaire-v0", games=["klondike", "yukon"]))
    titles = {env.reset(seed=seed)[0].splitlines()[0] for seed in range(8)}
    assert titles == {f"You are playing the solitaire game {title}." for title in ("Klondike", "Yukon")}


def test_a_model_and_a_text_policy_play_the_menu_as_arrays_would():
    mine = load_policy(load_policy(last_option, encoding="text"), encoding="menu")
    with chat_server() as server:
        server.answer = lambda request: completion(last_option(request["messages"][0]["content"]))
        players = {"model": f"llm:tiny,base_url={server.url},encoding=menu", "mine": mine}
        players["arrays"] = load_policy(last_row, encoding="menu")
        outcomes = evaluate("klondike", players, "test:3", baseline="arrays").outcomes
    assert (outcomes["model"] == outcomes["arrays"]).all() and (outcomes["mine"] == outcomes["arrays"]).all()
    assert len(server.requests) < outcomes["model"]["moves"].sum() / 2


def test_the_manual_shows_the_options(capsys):
    page = (ROOT / "docs/text.md").read_text().partition("## The menu as text")[2]
    code, shown = re.findall(r"(?s)```\w+\n(.*?)```", page)[:2]
    exec(code, {"gym": gym, "TextPlay": TextPlay})
    assert capsys.readouterr().out == shown
