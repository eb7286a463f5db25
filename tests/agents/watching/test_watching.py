"""Pictures, replays and the terminal game."""

import itertools
import json
import sys

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

from helpers import DECK, GAMES, ROOT, WORKED_EXAMPLE, each_game, name_of, piles, play, random_action, start, wins
from solitaire_agents.watching.typed_moves import read_move
from solitaire_envs import InputError
from solitaire_envs.registry import find_game
from solitaire_envs.render.geometry import arrange
from solitaire_envs.render.scene import scene
from solitaire_envs.runtime.batch import Batch
from solitaire_envs.telling.boards import Board, Move
from solitaire_envs.telling.words import outcome


@each_game()
def test_frames_keep_one_size_and_follow_the_game(game):
    for options in [{}] + [{game.open_option: True}] * (game.open_option in game.options):
        env, rng = gym.make(game.env_id, encoding="cards", render_mode="rgb_array", **options), np.random.default_rng(0)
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


def klondike(deal=1, **options):
    env = gym.make("Klondike-v0", **options)
    env.reset(options={"deal": deal})
    return env


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
@pytest.mark.parametrize("open_cards", [False, True])
def test_no_picture_shows_a_face_down_card(mode, open_cards):
    position, views = klondike().unwrapped.position(), []
    piles, stock = position["tableau"], position["stock"]
    for first, second in (piles[6], piles[6]), (piles[6], piles[5]), (piles[3], stock):
        first[0], second[0] = second[0], first[0]
        views.append(start("Klondike-v0", position, render_mode=mode, open_cards=open_cards).render())
    assert [np.array_equal(*pair) for pair in itertools.pairwise(views)] == [not open_cards] * 2


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_an_open_face_down_card_differs_from_a_face_up_one(mode):
    position = {"tableau": [["KS", "QH"], ["KH"]] + [[]] * 5, "stock": [], "waste": [], "pass": 1}
    position["foundations"] = {"C": 13, "D": 13, "H": 11, "S": 12}
    views = [
        start("Klondike-v0", position | {"face_down": [down] + [0] * 6}, render_mode=mode, open_cards=True).render()
        for down in (0, 1)
    ]
    assert not np.array_equal(*views)


def test_klondike_shows_three_waste_cards():
    env = klondike(render_mode="ansi")
    stock = env.unwrapped.position()["stock"]
    play(env, "deal", "deal")
    text = env.render()
    assert [card in text for card in stock] == [False] * 3 + [True] * 3 + [False] * 18 and text.count("##") == 22
    pictures = []
    for first in 0, 2, 3:  # the first two lie beneath the three that show
        position = env.unwrapped.position()
        position["waste"][first], position["stock"][0] = position["stock"][0], position["waste"][first]
        pictures.append(start("Klondike-v0", position, render_mode="rgb_array").render())
    assert np.array_equal(*pictures[:2]) and not np.array_equal(*pictures[1:])


@pytest.mark.parametrize("height", [13, 15, 16, 33, 52])
def test_each_rank_of_a_tall_pile_has_room_in_the_frame(height):
    game = find_game("lucky_piles")
    position = {"tableau": [DECK[:height], DECK[height:]] + [[]] * 11, "foundations": dict.fromkeys("CDHS", 0)}
    size, (pile, *_) = arrange(scene(game, game.options, game.state_of(position, game.options)[0]))
    assert size == (848, 480) and all(card.at[1] + card.size[1] < size[1] for card in pile.cards)
    for lower, upper in itertools.pairwise(pile.cards):
        assert upper.at[1] - lower.at[1] >= 0.22 * lower.size[1] or upper.at[0] - lower.at[0] >= lower.size[0]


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


def test_a_game_is_found_in_a_file_of_games(cli, tmp_path):
    record = {"format": 1, "game": "golf", "options": {}}
    games = [(1, "a", 1), (2, "a", 2), (2, "b", 3)]
    lines = [json.dumps(record | {"deal": deal, "policy": name, "moves": ["deal"] * n}) for deal, name, n in games]
    (tmp_path / "games.jsonl").write_text("\n".join([*lines, "{cut"]))
    assert "after 1 move," in cli("replay", "games.jsonl")
    assert "after 2 moves" in cli("replay", "games.jsonl", "--deal", 2)
    assert "after 3 moves" in cli("replay", "games.jsonl", "--deal", 2, "--policy", "b")
    assert "line 4, is not valid JSON" in cli("replay", "games.jsonl", "--deal", 3, status=2)
    (tmp_path / "games.jsonl").write_text("\n".join(lines))
    assert "no game of deal 2 by 'c'. Choose from: a, b." in cli(
        "replay", "games.jsonl", "--deal", 2, "--policy", "c", status=2
    )


def test_the_games_of_an_evaluation_open(cli, tmp_path):
    (tmp_path / "rash.py").write_text("def act(observations, masks):\n    return masks.argmin(axis=1)\n")
    job = "evaluate golf --deals 1-3 --policy rash.py:act --on-illegal forfeit --games games.jsonl"
    cli(*job.split())
    assert "Forfeited after 0 moves" in cli("replay", "games.jsonl", "--deal", 2, "--policy", "rash.py:act")
    assert cli("replay", "games.jsonl", "--deal", 2, "--policy", "heuristic") == cli("replay", "golf", "--deal", 2)


@pytest.mark.parametrize(
    ("game", "deal", "policy", "words"),
    [
        ("golf", 1, "heuristic", "No legal move is left."),
        ("lucky_piles", 3, "random", "It reached the cap of 500 steps"),
        ("lucky_thirteen", 3, "heuristic", "which mask_repeats forbids."),
    ],
)
def test_a_replay_says_why_it_ended_and_its_record_remembers(cli, game, deal, policy, words):
    assert words in cli("replay", game, "--deal", deal, "--policy", policy, "--out", "game.json")
    assert words in cli("replay", "game.json")


def endgame(tableau, heights, **rest):
    return {"tableau": piles(tableau), "foundations": dict(zip("CDHS", heights, strict=True)), **rest}


KLONDIKE_RUN = endgame(
    "KD QS JH | KH | KS QH | | | | ", (13, 12, 10, 10), face_down=[1] + [0] * 6, stock=["JS"], waste=[], **{"pass": 1}
)
FREECELL_END = endgame("KS JS QH | KH | QS | KC | | | | ", (12, 13, 11, 10), cells=[None] * 4)


@pytest.mark.parametrize(
    ("game", "position", "moves", "words"),
    [
        ("klondike", KLONDIKE_RUN, "t0>t1", "Q♠ and the card on it onto t1, turning up K♦"),
        ("klondike", KLONDIKE_RUN, "t0>f", "J♥ to its foundation"),
        ("klondike", KLONDIKE_RUN, "deal", "Deal, showing J♠"),
        ("klondike", KLONDIKE_RUN, "deal deal", "Turn the waste over"),
        ("klondike", KLONDIKE_RUN, "deal w>t2", "J♠ from the waste onto t2"),
        ("klondike", KLONDIKE_RUN, "fC>t5", "K♣ from its foundation onto t5"),
        ("freecell", FREECELL_END, "t0>t3", "Q♥ onto t3, then 6 cards went up"),
        ("freecell", FREECELL_END, "t0>c", "Q♥ into a free cell, then 6 cards went up"),
        ("freecell", FREECELL_END, "t0>f", "Q♥ to its foundation, then 5 cards went up"),
        ("aces_up", {"tableau": piles("2S | AS | | "), "stock": []}, "t0>x", "Discard 2♠"),
        ("monte_carlo", {"grid": ["2S", "2H"] + [None] * 23, "stock": []}, "c0+c1", "Remove 2♠ and 2♥"),
    ],
)
def test_moves_in_words(game, position, moves, words):
    batch = Batch(find_game(game), 1, encoding="cards")
    batch.start(position=position)
    *earlier, last = map(batch.game.parse_action, moves.split())
    for action in earlier:
        batch.step([action])
    assert outcome(Move(Board.of(batch), last)) == words


@pytest.mark.parametrize(
    ("game", "position", "typed", "meant"),
    [
        ("klondike", KLONDIKE_RUN, "qs", "t0>t1"),
        ("klondike", KLONDIKE_RUN, "Q♠ kh", "t0>t1"),
        ("klondike", KLONDIKE_RUN, "ks", "t2>t3"),
        ("klondike", KLONDIKE_RUN, "jh", "t0>f"),
        ("klondike", KLONDIKE_RUN, "jh 1", "JH cannot go there."),
        ("klondike", KLONDIKE_RUN, "qs f", "QS is not on top of its pile, and cannot go there."),
        ("klondike", KLONDIKE_RUN, "kd", "KD is not on top of a pile."),
        ("klondike", KLONDIKE_RUN, "js", "JS is not on top of a pile."),
        ("freecell", FREECELL_END, "qh", "t0>f"),
        ("freecell", FREECELL_END, "qh c", "t0>c"),
        ("freecell", FREECELL_END, "qh c2", "t0>c"),
        ("freecell", FREECELL_END, "qh 3", "t0>t3"),
        ("freecell", FREECELL_END, "kh", "t1>t4"),
        ("freecell", FREECELL_END, "js 4", "JS is not on top of its pile, and cannot go there."),
    ],
)
def test_naming_a_card_moves_that_card(game, position, typed, meant):
    batch = Batch(find_game(game), 1, encoding="cards")
    batch.start(position=position)
    try:
        answer = batch.game.action_name(read_move(batch, typed))
    except InputError as error:
        answer = str(error)
    assert answer == meant


def test_the_terminal_warns_of_a_stalemate(cli):
    before, _, after = cli("play", "klondike", "--deal", 1, typed="d\n" * 18).partition("Moves: 8.")
    assert "loses" not in before and "over again before another move loses" in after and "Stalemate." in after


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
        "t2 is not empty",
        "AH is not on top",
        "not a card",
        "nothing to undo",
        "Unknown policy",
    ):
        assert reason in output
    assert moves == ["t0>x"]


@pytest.mark.parametrize(
    "game",
    [pytest.param(game, marks=() if game.name == "aces_up" else pytest.mark.slow) for game in GAMES],
    ids=name_of,
)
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


def test_each_command_has_an_example(cli):
    for command in "train", "evaluate", "solve", "review", "play", "replay", "export", "list":
        assert f"  solitaire-rl {command}" in cli(command, "--help").partition("Example:")[2]


@pytest.mark.slow
def test_a_run_is_replayed_under_the_rules_that_it_learned(cli, tmp_path):
    run = ROOT / "agents/solitaire_agents/games/aces_up/agents/aces_up_open"
    cli("replay", "aces_up", "--deal", 1, "--policy", run, "--out", "game.json")
    assert json.loads((tmp_path / "game.json").read_text())["options"]["open_stock"]
