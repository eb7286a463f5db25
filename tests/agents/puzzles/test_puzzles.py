"""Puzzles: their solutions hold, their reward cannot be gamed, and the command scores policies on them."""

import hashlib
import json
import re
import shlex

import gymnasium as gym
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from helpers import ROOT, legal, play, python
from solitaire_agents import load_policy, load_puzzles, make_puzzles, score_puzzle, solve
from solitaire_envs import InputError, describe
from solitaire_envs.registry import GAMES, SUITES, find_game
from solitaire_envs.text import Unreadable
from stand_in import chat_server, completion

pytestmark = pytest.mark.slow
SOME_GAMES = "yukon,spider,forty_thieves,eight_off,pyramid,tri_peaks"


@pytest.fixture(scope="module")
def finishing():
    return make_puzzles(SOME_GAMES, 18)


@pytest.fixture(scope="module")
def choosing():
    return make_puzzles("bakers_game,pyramid,tri_peaks", 12, "choose")


def boxed(*moves):
    return rf"\boxed{{{', '.join(moves)}}}"


def env_at(puzzle, **view):
    env = gym.make(find_game(puzzle["game"]).env_id, on_illegal="raise", **view)
    return env, env.reset(options={"position": puzzle["position"]})


def test_every_solution_wins_in_the_plain_env_and_scores(finishing):
    assert json.loads(json.dumps(finishing)) == finishing and {"yukon", "pyramid"} <= {p["name"] for p in finishing}
    for puzzle in finishing:
        env, _ = env_at(puzzle)
        assert len(puzzle["solution"]) == 10 and play(env, *puzzle["solution"])[4]["is_success"]
        assert score_puzzle(puzzle, boxed(*puzzle["solution"])) == 1
        assert "??" not in puzzle["prompt"] and "face down" not in puzzle["prompt"].partition("The table:")[2]
        assert "Unseen" not in puzzle["prompt"] and puzzle["deal"] >= 10_000_000


def test_any_winning_line_scores_however_it_is_set(finishing):
    others = 0
    for puzzle in finishing:
        first, second, *rest = line = puzzle["solution"]
        env, _ = env_at(puzzle)
        try:
            also_wins = play(env, second, first, *rest)[4]["is_success"]
        except InputError:
            also_wins = False
        others += also_wins and first != second
        assert score_puzzle(puzzle, boxed(second, first, *rest)) == also_wins
        latex = r",\; ".join(rf"\text{{{move}}}".replace(">", r"} \to \text{") for move in line)
        for reply in f"<think>{boxed('x')}</think> So: ${boxed(latex)}$.", boxed("\n".join(line).upper()):
            assert score_puzzle(puzzle, reply) == 1
    assert others


def test_the_reward_cannot_be_gamed(finishing, choosing):
    for puzzle in [*finishing, *choosing]:
        line = puzzle["solution"] if puzzle["kind"] == "finish" else puzzle["solution"][:1]
        allowed = legal(env_at(puzzle)[0])
        illegal = next(move for move in find_game(puzzle["game"]).actions if move not in allowed)
        right = boxed(*line)
        cheats = [
            *(boxed(*line[:-1]), boxed(illegal, *line), boxed(*line, line[-1]), boxed(*sorted(allowed))),
            *(f"{right} {boxed(illegal)}", f"<think>{right}</think>", f"<think>{right}", f"{right}</think>"),
            *(puzzle["prompt"], right + puzzle["prompt"], ", ".join(line), right[:-1], Unreadable(right), None),
        ]
        assert score_puzzle(puzzle, right) == 1 and {score_puzzle(puzzle, cheat) for cheat in cheats} == {0}


@given(st.lists(st.sampled_from([r"\boxed{", "}", "{", "\\", "t0>f", ",", "&#", "9", "<think>", "\0"]) | st.text()))
@example([r"\boxed{&#", "9" * 9000, "}"])
@example([r"\boxed{"] * 200_000)
@settings(max_examples=200)
def test_no_reply_raises(finishing, pieces):
    assert score_puzzle(finishing[0], "".join(pieces)) == 0


def test_choose_lists_just_the_moves_that_keep_the_win(choosing):
    right = {"first": 0, "heuristic": 0}
    for puzzle in choosing:
        env, _ = env_at(puzzle)
        moves = sorted(legal(env), key=env.unwrapped.parse_action)
        assert 1 <= len(puzzle["solution"]) <= len(moves) / 3
        for move in moves:
            env.reset(options={"position": puzzle["position"]})
            play(env, move)
            (found,) = solve(puzzle["game"], positions=[env.unwrapped.position()])
            assert found["verdict"] == ("won" if move in puzzle["solution"] else "lost")
            assert score_puzzle(puzzle, boxed(move)) == (move in puzzle["solution"])
        env, (observation, info) = env_at(puzzle, encoding="menu")
        (row,) = load_policy("heuristic", puzzle["game"])(observation[None], info["action_mask"][None])
        right["heuristic"] += env.unwrapped.action_name(row).split()[0] in puzzle["solution"]
        right["first"] += moves[0] in puzzle["solution"]
    assert max(right.values()) <= len(choosing) / 2


def test_a_seed_gives_the_same_puzzles_in_any_process(finishing):
    script = f"import json, solitaire_agents as a; print(json.dumps(a.make_puzzles({SOME_GAMES!r}, 6)))"
    assert json.loads(python("-c", script, PYTHONHASHSEED="7").stdout) == finishing[:6]
    assert make_puzzles(SOME_GAMES, 2, seed=1) != finishing[:2]


def test_training_and_test_share_no_position_even_where_there_are_few():
    training, test = (
        [json.dumps(each["position"]) for each in make_puzzles("yukon", 40, length=1, deals=deals)]
        for deals in (None, "test:1000")
    )
    assert len(set(training)) < len(training) and not set(training) & set(test)


def test_the_words_state_every_rule():
    """Some keys only lay the cards out, which the table shows."""
    unstated = set()
    for game in (game for game in GAMES.values() if game.description):
        language = game.language
        values = {**dict.fromkeys(language.flags, (False, True)), **language.words, "match": (13, 14, "rank")}
        values |= {key: choices.values for key, choices in language.numbers.items()}
        is_moot = {"auto_cards": not game.full.get("auto_play"), "win": game.full["stock"] == "none"}
        for key in (key for key in values if key in game.full and not is_moot.get(key)):
            for value in values[key]:
                try:
                    other = find_game(describe(game) | {key: value})
                except InputError:
                    continue
                if other is not game and other.explain(other.options) == game.explain(game.options):
                    unstated.add(key)
    assert unstated <= {"aces_first", "filled_cells", "open_cards", "shuffle", "kings_sunk"}


def test_the_command_writes_scores_and_resumes(cli, tmp_path):
    cli(*shlex.split("puzzles yukon,spider --count 8 --length 2 --length 10 --out a.jsonl"))
    solutions = {each["prompt"]: boxed(*each["solution"]) for each in load_puzzles("a.jsonl")}

    def knowing(request):
        return completion(
            solutions[request["messages"][0]["content"]], "length" if len(server.requests) == 1 else "stop"
        )

    with chat_server() as server:
        job = "puzzles", "a.jsonl", "--json", "a.json", "--policy"
        spec = f"llm:tiny,base_url={server.url}"
        server.answer = lambda request: knowing(request) if len(server.requests) <= 3 else (400, {})
        assert re.search(r"failed at puzzle 4.* 3 finished", cli(*job, spec, status=2))
        server.answer = knowing
        table = cli(*job, f"{spec},concurrency=2", "--resume")
    model, greedy, _ = json.loads((tmp_path / "a.json").read_text())["results"]
    assert len(server.requests) == 9 and model["scores"] == [0] + [1] * 7 and model["usage"]["cut_off"] == 1
    assert greedy["by_length"]["finish in 10"]["solved"] == 0 and model["by_game"]["spider"]["rate"] == 1
    assert re.search(r"(?m)^finish in 10 +4 +100.0% \(51.0-100.0\)", table)
    assert "cannot answer puzzles" in cli("puzzles", "a.jsonl", "--policy", "heuristic", status=2)
    assert "for making puzzles" in cli("puzzles", "a.jsonl", "--count", 3, status=2)
    assert "would replace the input" in cli("puzzles", "a.jsonl", "--json", "a.jsonl", status=2)
    (tmp_path / "b.jsonl").write_text((tmp_path / "a.jsonl").read_text() + '{"format": 1}')
    assert "b.jsonl, line 9 lacks the field" in cli("puzzles", "b.jsonl", status=2)


def test_the_manual_runs(cli, capsys):
    page = (ROOT / "docs/puzzles.md").read_text()
    exec(re.search(r"(?s)```python\n(.*?)```", page)[1], {})
    assert capsys.readouterr().out.endswith("1.0\n")
    with chat_server() as server:
        for line in re.search(r"(?s)```sh\n(.*?)```", page)[1].splitlines():
            printed = cli(*shlex.split(line.replace("http://localhost:8000/v1", server.url))[1:])
    assert "finish in 3" in printed and len(server.requests) == 20


def test_the_test_set_never_changes_and_its_solutions_still_hold():
    puzzles = load_puzzles("test")
    assert hashlib.sha256(json.dumps(puzzles, sort_keys=True).encode()).hexdigest().startswith("85bac9875edd")
    assert {each["name"] for each in puzzles} <= set(SUITES["wide_unseen"])
    for puzzle in puzzles:
        assert score_puzzle(puzzle, boxed(*puzzle["solution"][: puzzle["length"]])) == 1
    choices = [
        (re.search("Legal moves: (.*)", each["prompt"])[1].split(", "), each["solution"])
        for each in puzzles
        if each["kind"] == "choose"
    ]
    for place in 0, 1, 2, -2, -1:
        assert sum(moves[place] in solution for moves, solution in choices) <= len(choices) / 2
