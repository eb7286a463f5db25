"""What a replay shows of a policy's thinking is what the policy decided on."""

import json
import re

import numpy as np
import pytest

from helpers import GAMES
from solitaire_agents import RESIGN, evaluate, load_policy
from solitaire_agents.playing.arena import Arena
from solitaire_agents.playing.frames import player_data
from solitaire_agents.playing.hindsight import Hindsight, describe_hindsight
from solitaire_agents.playing.replay import record_games
from solitaire_agents.policies.policy import Policy
from solitaire_agents.watching.players import replay_of
from solitaire_envs.registry import find_game

DEALS = np.arange(1, 61)
OPENING = 12  # moves; Klondike's first 9 only look through the stock
CHANCES = {"aces_up", "golf", "klondike", "monte_carlo"}
"""The other bundled agents learned with a discount or a consolation."""


def replays(name, spec, deals=DEALS, **options):
    game = find_game(name)
    arena = Arena(game, game.resolve(options), game.max_steps)
    return record_games(arena, load_policy(spec, game, arena.options), deals)


def played_scores(replay):
    return [next(choice.score for choice in opinion.choices if choice.played) for opinion in replay.opinions]


def shown_curve(replay):
    """At each move of the opening, the latest figure on the page."""
    latest = np.nan
    scores = played_scores(replay)
    for move in range(OPENING):
        if move < len(scores) and scores[move] is not None:
            latest = scores[move]
        yield latest


def quick_in_golf(names):
    return [pytest.param(name, marks=() if name == "golf" else pytest.mark.slow) for name in names]


@pytest.mark.parametrize("name", quick_in_golf(game.name for game in GAMES))
def test_a_chance_is_near_the_win_rate_and_the_move_played_leads_or_is_marked(name):
    games = replays(name, "pretrained")
    for replay in games:
        assert len(replay.opinions) == len(replay.actions)
        for action, opinion in zip(replay.actions, replay.opinions, strict=True):
            (played,) = (choice for choice in opinion.choices if choice.played)
            assert played.actions == (action,)
            assert opinion.choices[0].played or opinion.planned or opinion.given_up
            assert played.score is not None or len(opinion.choices) == 1
    assert {replay.measure for replay in games} == {"chance" if name in CHANCES else "value"}
    if name in CHANCES:
        win_rate = evaluate(name, {"agent": "pretrained"}, "1-400").outcomes["agent"]["won"].mean()
        means = np.nanmean([list(shown_curve(replay)) for replay in games], axis=0)
        assert np.abs(means - win_rate).max() < 0.02 + 0.2 * min(win_rate, 1 - win_rate)


@pytest.mark.slow
def test_looking_through_the_stock_is_one_plan_with_one_chance():
    games = replays("klondike", "pretrained", DEALS[:8])
    assert max(len(set(played_scores(replay)[:8]) - {None}) for replay in games) == 1
    assert all(opinion.planned for opinion in games[0].opinions[2:8])


@pytest.mark.slow
def test_the_first_chance_is_sound_in_games_that_open_with_forced_deals():
    def must_deal(replay):
        return replay.up_to(0).end().show().masks.sum() == 1 and any(played_scores(replay))

    games = list(filter(must_deal, replays("klondike", "pretrained", np.arange(1, 601))))
    first_chances = [next(filter(None, played_scores(replay))) for replay in games]
    win_rate = np.mean([replay.how_it_ended() == "won" for replay in games])
    assert len(games) > 40 and min(first_chances) > 0.02 and abs(np.mean(first_chances) - win_rate) < 0.12


@pytest.mark.slow
def test_a_value_with_a_consolation_is_no_chance_and_a_resignation_has_its_reason():
    games = replays("spider", "pretrained", np.arange(95, 99))
    resigned = [replay for replay in games if replay.ended == "resigned"]
    assert {replay.measure for replay in games} == {"value"}
    assert resigned and all(replay.reason_to_resign and "gave up" not in replay.ending() for replay in resigned)


def test_a_solver_says_why_it_resigns(cli):
    job = "replay", "somerset", "--deal", 1, "--policy"
    assert "no win within its budget" in cli(*job, "search,nodes=2")
    assert "proved that it could not win" in cli(*job, "search")


def test_a_value_learned_under_other_rules_is_not_called_a_chance():
    assert replays("golf", "pretrained", DEALS[:1], wrap=True)[0].measure == "value"


@pytest.mark.parametrize("spec", ["pretrained", "pretrained+search", "random"])
def test_listening_changes_no_move(spec):
    result = evaluate("golf", {"agent": spec}, "1-16")
    lengths = [len(replay.actions) for replay in replays("golf", spec, DEALS[:16])]
    assert lengths == result.outcomes["agent"]["moves"].tolist()


class Contrary(Policy):
    """Plays the move that it thinks worst, and gives up after its third."""

    needs_start = True

    def start(self, seeds):
        turns = iter(range(1000))
        return lambda observations, masks: masks.argmax(axis=1) if next(turns) < 3 else np.full(len(masks), RESIGN)

    def values(self, observations, masks):
        return np.where(masks, np.linspace(0.1, 0.9, masks.shape[1]), np.nan)


def test_a_lesser_move_is_marked_and_a_record_remembers_a_resignation(cli, tmp_path):
    (replay,) = replays("golf", Contrary(), np.array([3]))
    frames = player_data(replay)["lines"][0]["frames"]
    marks = [frame["marks"] for frame in frames if len(frame["choices"]) > 1]
    assert len(frames) == 4 and marks and all(each == ["not its first choice"] for each in marks)
    replay.save(tmp_path / "game.json")
    assert json.loads((tmp_path / "game.json").read_text())["ended"] == "resigned"
    assert "Resigned after 3 moves" in cli("replay", "game.json")


def test_a_small_budget_gives_a_range_that_holds_the_losing_move(cli):
    replay = replay_of(find_game("golf"), {}, 1, "heuristic", 0)
    assert "lost somewhere in moves 21 to 34." in describe_hindsight(replay, Hindsight("won", 34, 20))
    assert "Move 15 lost the game" in cli("replay", "golf", "--deal", 1, "--nodes", 4_000_000)
    first, last = re.search(
        r"somewhere in moves (\d+) to (\d+)", cli("replay", "golf", "--deal", 1, "--nodes", 20)
    ).groups()
    assert int(first) <= 15 <= int(last)
    assert "nodes must be" in cli("replay", "golf", "--deal", 1, "--nodes", 0, status=2)
