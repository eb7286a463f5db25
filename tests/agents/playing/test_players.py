"""Players that are slow or fallible: one game at a time, illegal moves, crashes, and the record of their games."""

import json
import random
import re
import threading
import warnings

import numpy as np
import pytest

from helpers import wins
from solitaire_agents import evaluate, load_policy
from solitaire_envs import InputError


def last_legal(observations, masks):
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


def one_at_a_time(function, **settings):
    return load_policy(function, batched=False, **settings)


def last_legal_alone(observation, mask):
    return np.flatnonzero(mask)[-1]


def last_legal_in_words(text):
    return rf"I play \boxed{{{re.split('[ ,]', text)[-1]}}}"


class Dicing:
    batched = False

    def __init__(self):
        self.questions = []

    def start(self, seed):
        dice = random.Random(seed)

        def act(observation, mask):
            self.questions.append(mask)
            return dice.choice(np.flatnonzero(mask))

        return act


def figures_without_times(path):
    figures = json.loads(path.read_text())
    return figures | {"results": [result | {"seconds_per_game": 0} for result in figures["results"]]}


@pytest.mark.parametrize(("game", "mask_repeats"), [("golf", False), ("lucky_piles", True), ("lucky_piles", False)])
def test_a_player_plays_the_same_games_in_batches_alone_and_in_words(game, mask_repeats):
    players = {
        "batched": load_policy(last_legal, mask_repeats=mask_repeats),
        "alone": one_at_a_time(last_legal_alone, mask_repeats=mask_repeats),
        "words": load_policy(last_legal_in_words, encoding="text", mask_repeats=mask_repeats),
        "words and mask": load_policy(
            lambda text, mask: last_legal_in_words(text), encoding="text", mask_repeats=mask_repeats
        ),
    }
    first, *others = evaluate(game, players, "test:12", baseline="batched", max_steps=40, keep_games=True).entries
    for entry in others:
        assert (entry.outcomes == first.outcomes).all() and (entry.played.actions == first.played.actions).all()


def test_a_player_that_is_not_batched_is_asked_once_for_each_real_move():
    player, over_at_once = Dicing(), [60190, 60516, 81079]
    outcomes = evaluate("lucky_thirteen", player, [*over_at_once, 5001, 5002], max_steps=30).outcomes["Dicing"]
    assert outcomes["moves"][:3].tolist() == [0, 0, 0] and not outcomes["truncated"][:3].any()
    assert len(player.questions) == outcomes["moves"].sum() > 0 and player.questions[0].dtype == bool


def test_finished_games_leave_the_batch_of_a_player_that_keeps_rows():
    class Dropping:
        rows = 0

        def start(self, seeds):
            self.dice = [random.Random(int(seed)) for seed in seeds]
            return self

        def __call__(self, observations, masks):
            self.rows += len(masks)
            return [dice.choice(np.flatnonzero(mask)) for dice, mask in zip(self.dice, masks, strict=True)]

        def keep_rows(self, rows):
            self.dice = [self.dice[row] for row in rows]

    outcomes = evaluate("golf", [player := Dropping(), Dicing()], "test:64").outcomes
    assert (outcomes["Dropping"] == outcomes["Dicing"]).all()
    assert player.rows <= outcomes["Dropping"]["moves"].sum() / 0.9


def test_concurrency_runs_that_many_games_at_once_and_changes_no_outcome():
    meeting, lock, waiting, most = threading.Barrier(4, timeout=60), threading.Lock(), set(), []

    class Waiting(Dicing):
        def start(self, seed):
            with lock:
                waiting.add(threading.get_ident())
                most.append(len(waiting))
            if len(most) <= 4:
                meeting.wait()
            return super().start(seed)

    outcomes = evaluate("golf", {"four": load_policy(Waiting(), concurrency=4), "one": Dicing()}, "test:12").outcomes
    assert max(most) == 4 and (outcomes["four"] == outcomes["one"]).all()


def test_an_error_does_not_wait_for_the_other_games():
    release, calls, waited = threading.Event(), iter(range(99)), []

    def stuck(observation, mask):
        if next(calls) == 2:
            raise KeyboardInterrupt
        waited.append(release.wait(60))

    with pytest.raises(KeyboardInterrupt):
        evaluate("golf", one_at_a_time(stuck, concurrency=3), "test:50")
    assert waited == []
    release.set()


def slipping(kind):
    """Deals, except that its third answer in a game is illegal."""

    class Slipping:
        batched, encoding = kind == "batched", "text" if kind == "words" else "features"

        def start(self, seeds):
            turns = iter(range(1, 99))
            answers = {
                "batched": ([0] * np.size(seeds), [20] * np.size(seeds)),
                "alone": (0, 20),
                "words": ("?", "deal"),
            }
            return lambda *seen: answers[kind][next(turns) != 3]

    return Slipping()


@pytest.mark.parametrize("kind", ["batched", "alone", "words"])
def test_an_illegal_move_raises_forfeits_or_uses_up_a_step(kind):
    def result(on_illegal):
        with warnings.catch_warnings(action="error"):
            return evaluate("aces_up", slipping(kind), "7-9", max_steps=6, on_illegal=on_illegal)

    with pytest.raises(InputError, match=r"at move 3 of deal 7: .* --on-illegal forfeit"):
        result("raise")
    forfeited, ignored = result("forfeit"), result("ignore")
    assert forfeited.outcomes["Slipping"][["won", "truncated", "moves"]].tolist() == [(False, False, 2)] * 3
    assert ignored.outcomes["Slipping"][["won", "truncated", "moves"]].tolist() == [(False, True, 5)] * 3
    for each, cost in (forfeited, "lost its game"), (ignored, "used up a step"):
        assert [row["illegal"] for row in each.to_dict()["results"]] == [3, 0]
        assert re.search(r"at cap +illegal", str(each)) and cost in str(each)


@pytest.mark.parametrize(
    ("player", "fault"),
    [
        (one_at_a_time(lambda observation, mask: mask), "not one whole number"),
        (one_at_a_time(lambda observation, mask: 99), "returned 99, which is not an action"),
        (load_policy(lambda text: 3, encoding="text"), "answers with a string"),
    ],
)
def test_an_answer_that_is_no_move_at_all_is_a_fault_of_the_policy(player, fault):
    with pytest.raises(InputError, match=f"move 1 of deal 4: .*{fault}"):
        evaluate("aces_up", player, 4, on_illegal="forfeit")


def test_kept_games_replay_to_their_outcomes(cli, tmp_path):
    players = ["heuristic", slipping("words")]
    evaluate("aces_up", players, "test:70", on_illegal="forfeit", keep_games=True).save_games("games.jsonl")
    records = list(map(json.loads, (tmp_path / "games.jsonl").read_text().splitlines()))
    assert [(each["policy"], each["deal"]) for each in records[69:71]] == [("heuristic", 70), ("Slipping", 1)]
    assert all(wins("AcesUp-v0", {"deal": each["deal"]}, each["moves"]) == each["won"] for each in records)
    assert records[-1].items() >= {"moves": ["deal"] * 2, "replies": ["deal", "deal", "?"], "ended": "forfeit"}.items()
    assert " ".join(records[4]["moves"]) in cli("replay", "games.jsonl", "--deal", 5, "--policy", "heuristic")
    with pytest.raises(InputError, match="keep_games=True"):
        evaluate("aces_up", "random", 1).save_games("none.jsonl")
