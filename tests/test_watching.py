"""Pictures, replays and the terminal game."""

import json
import sys

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

from helpers import DECK, GAMES, WORKED_EXAMPLE, name_of, random_action, start, wins


@pytest.mark.parametrize("game", GAMES, ids=name_of)
def test_frames_keep_one_size_and_follow_the_game(game):
    for options in [{}] + [{"open_stock": True}] * ("open_stock" in game.options):
        env, rng = gym.make(game.env_id, render_mode="rgb_array", **options), np.random.default_rng(0)
        (_, info), frames, over = env.reset(options={"deal": 3}), [env.render()], False
        while not over and len(frames) < 40:
            _, _, over, _, info = env.step(random_action(rng, info["action_mask"]))
            frames.append(env.render())
            assert frames[-1].shape == frames[0].shape and (frames[-1] != frames[-2]).any()
        assert frames[0].dtype == np.uint8 and env.unwrapped._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
@pytest.mark.parametrize("open_stock", [False, True])
def test_no_picture_shows_hidden_cards(mode, open_stock):
    views = [
        start(
            "AcesUp-v0", {"tableau": [["AS"], [], [], []], "stock": stock}, render_mode=mode, open_stock=open_stock
        ).render()
        for stock in (DECK[:8], DECK[7::-1])
    ]
    assert np.array_equal(*views) != open_stock


def test_the_tallest_pile_fits():
    position = {"tableau": [DECK] + [[]] * 12, "foundations": dict.fromkeys("CDHS", 0)}
    frame = start("LuckyPiles-v0", position, render_mode="rgb_array").render()
    assert (frame[-4:] == frame[0, 0]).all() and (frame[-60:, :70] == 255).any()


def test_the_table_as_text():
    env = gym.make("AcesUp-v0", render_mode="ansi")
    env.reset(options={"deal": 42})
    env.step(env.unwrapped.parse_action("t0>x"))
    assert env.render() == "stock    t0*   t1    t2    t3\n##(48)   --    9S    2D    KD\n"


def test_a_record_opens_again_as_a_gif_and_as_text(cli, tmp_path):
    cli("replay", "lucky_piles", "--deal", 7, "--policy", "solver", "--out", "game.json")
    record = json.loads((tmp_path / "game.json").read_text())
    assert record["format"] == 1 and wins("LuckyPiles-v0", {"deal": 7}, record["moves"])
    assert "Won after" in cli("replay", "game.json", "--out", "game.gif")
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames == len(record["moves"]) + 1
    assert " ".join(record["moves"]) in cli("replay", "game.json")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"moves": ["t0>x", "t1>x"]}, "Move 2, t1>x, is illegal. No other pile shows a higher card"),
        ({"moves": ["deal", "t9>x"]}, "Move 2: 't9>x' is not a move"),
        ({"format": 7}, "format version 7"),
        ({"moves": 3}, "damaged"),
        ({"deal": -1}, "out of range"),
    ],
)
def test_bad_records(cli, tmp_path, change, cause):
    record = {"format": 1, "game": "aces_up", "options": {}, "deal": 42, "moves": []}
    (tmp_path / "game.json").write_text(json.dumps(record | change))
    assert cause in cli("replay", "game.json", status=2)


def saved_moves(cli, tmp_path, game, deal, *lines):
    output = cli("play", game, "--deal", deal, typed="\n".join([*lines, "save game.json"]))
    return output, json.loads((tmp_path / "game.json").read_text())["moves"]


def test_playing_the_worked_example_by_card(cli, tmp_path):
    typed = [
        "3s",
        "2♦",
        "d",
        "JS",
        "deal",
        "DEAL",
        "2s",
        "t1>x",
        "5s x",
        "jd",
        "undo",
        "u",
        "redo",
        "r",
        "hint",
        "solve",
    ]
    output, moves = saved_moves(cli, tmp_path, "aces_up", 42, *typed)
    assert moves == WORKED_EXAMPLE and "Hint from pretrained: deal" in output and "be won" in output


def test_illegal_input_is_answered_with_the_reason(cli, tmp_path):
    output, moves = saved_moves(
        cli,
        tmp_path,
        "aces_up",
        42,
        "kd",
        "kd 2",
        "ah",
        "xyzzy",
        "undo",
        "hint nobody",
        "3s",
        "kd 0",
        "restart",
        "redo",
    )
    for reason in (
        "higher card of the suit of KD",
        "pile 2 is not empty",
        "AH is not on top",
        "not a card",
        "nothing to undo",
        "Unknown policy",
    ):
        assert reason in output
    assert moves == ["t0>x"]


@pytest.mark.parametrize("game", GAMES, ids=name_of)
def test_a_game_can_be_typed_to_a_win(cli, game):
    from solitaire_agents import solve

    results = solve(game.name, "1-30" if game.name == "lucky_thirteen" else "1-6", nodes=400_000)
    won = next(result for result in results if result["moves"])
    output = cli("play", game.name, "--deal", won["deal"], typed="\n".join(["hint heuristic", *won["moves"], "hint"]))
    assert "Hint from heuristic" in output and "You won!" in output and "Illegal" not in output


def test_a_lost_game_says_so(cli):
    assert "the game is lost" in cli(
        "play", "golf", "--deal", 2, typed="d\n" * 16 + "".join(f"t{i % 7}\n" for i in range(99))
    )


def test_a_hint_survives_a_loop(cli, tmp_path):
    lines = "3s", "9s 0", "9s 1", "hint heuristic,mask_repeats=true"
    output, moves = saved_moves(cli, tmp_path, "aces_up", 42, *lines)
    assert moves == ["t0>x", "t1>t0", "t0>t1"] and "t2>x (2D)" in output.partition("Hint from")[2]


def test_a_missing_extra_gives_its_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "minari", None)
    monkeypatch.setitem(sys.modules, "ray", None)
    assert "pip install '.[minari]'" in cli("export", "golf", status=2)
    assert "pip install '.[ray]'" in cli("evaluate", "golf", "--ray", "local", status=2)


def test_list_and_help(cli):
    listing = cli("list")
    assert all(
        word in listing
        for word in ("MonteCarlo-v0", "fill_gaps=false", "pretrained+search", "aces_up_open", "td_lambda")
    )
    for command in "train", "evaluate", "solve", "play", "replay", "export", "list":
        assert f"  solitaire-rl {command}" in cli(command, "--help").partition("Example:")[2]
