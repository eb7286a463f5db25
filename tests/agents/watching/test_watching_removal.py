"""Removal games in pictures, text, words and the terminal."""

import itertools
import json
import re

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image, ImageSequence

from helpers import piles, random_action, start
from solitaire_agents.playing.frames import player_data, scenes_of
from solitaire_agents.playing.replay import Replay
from solitaire_agents.watching.outputs import writer_for
from solitaire_agents.watching.players import replay_of
from solitaire_agents.watching.typed_moves import read_move
from solitaire_envs import InputError, TextPlay, invent
from solitaire_envs.core.cards import FACE_DOWN, card_name
from solitaire_envs.registry import GAMES, find_game
from solitaire_envs.render.geometry import WIDE, arrange_game, phone_grid
from solitaire_envs.render.picture import draw_picture
from solitaire_envs.render.text import draw_text
from solitaire_envs.runtime.batch import Batch
from solitaire_envs.telling.boards import Board, Move
from solitaire_envs.telling.words import kind_of_move, outcome

BUNDLED = [name for name, game in GAMES.items() if game.description and game.family == "removal"]
CROWDED = {"name": "crowded", "shape": ["xxxx", " xx"], "match": 13, "stock": "waste"}


def pyramid(cards, stock="QD 5C", waste="9H"):
    shape = cards.split()
    return {"shape": shape + [None] * (28 - len(shape)), "stock": stock.split(), "waste": waste.split(), "pass": 1}


TOP = pyramid("2C 3D 7H KS 4C 9S")
PEAKS = {"shape": ["2C", None, None, "9D", "7H"] + [None] * 23, "heaps": [["8S"]], "stock": ["JC"]}
PEAK = PEAKS | {"shape": ["2C", None, None, "9D"] + [None] * 24}
HEAPS = {"tableau": piles("5C | 9D | | "), "heaps": piles("4H | 6S | | | | ")}
REFILLS = {"tableau": piles("5C | 5D | 9H | | | | | | "), "stock": ["KS", "2D"]}
GATHERS = {"shape": ["2C"] + [None] * 27, "tableau": piles("3C 4C | 5C 6C | 7C"), "stock": [], "pass": 1}
TWINS = {"tableau": piles("5C | 5C"), "stock": [], "pass": 1}


def batch_at(game, position):
    batch = Batch(find_game(game), 1, encoding="cards")
    batch.start(position=position)
    return batch


def a_few_moves(game, count=8):
    """Of a random game, as the boards and the moves between them."""
    batch = Batch(find_game(game), 1, encoding="cards")
    batch.start(deal=1)
    rng = np.random.default_rng(0)
    first = Board.of(batch)
    actions = []
    while len(actions) < count and not batch.episodes[0].over:
        actions.append(random_action(rng, batch.show().masks[0]))
        assert read_move(batch, batch.game.action_name(actions[-1]).upper()) == actions[-1]
        batch.step(actions[-1:])
    return first, first.line(actions)


def overlap(one, other):
    return all(abs(one.at[axis] - other.at[axis]) < one.size[axis] for axis in (0, 1))


@pytest.mark.parametrize("game", [*BUNDLED, *(invent(seed, family="removal") for seed in range(8))])
def test_a_card_overlaps_just_those_that_it_covers_and_text_shows_every_face(game):
    first, moves = a_few_moves(game)
    scenes = [first.spots, *(move.marked_table() for move in moves)]
    assert all(map(outcome, moves))
    for grid in WIDE, phone_grid(first.spots):
        table = arrange_game(scenes, grid)[0]
        placed = [(spot, card) for spot, pile in zip(first.spots, table.piles, strict=False) for card in pile.cards]
        for (lower, card), (upper, other) in itertools.combinations(placed, 2):
            assert lower is upper or overlap(card, other) == (upper.name in lower.covered_by)
        assert all(card.at[axis] + card.size[axis] < table.size[axis] for _, card in placed for axis in (0, 1))
    assert table.size[0] <= 576 or game not in BUNDLED  # so a phone shows it at three fifths of its size or more
    text = draw_text(scenes[-1], screen=(80, 24))
    assert max(map(len, text.splitlines())) <= 80
    assert all(card_name(card) in text for spot in scenes[-1] for card in spot.showing if card != FACE_DOWN)


def test_a_pyramid_as_text():
    env = start("Pyramid-v0", TOP, render_mode="ansi")
    env.step(env.unwrapped.parse_action("p3>x"))
    assert [line[12:] for line in env.render().splitlines()] == [
        "      +p0-+",
        "      |2C |",
        "   +p1-+-+p2-+",
        "   |3D | |7H |",
        "   +--+p4-+-+p5-+",
        "p3*   |4C | |9S |",
        "      +---+ +---+",
        "",
        "   s      w",
        "   QD(2)  9H",
    ]


def test_a_shape_in_colour_has_the_same_outline():
    for game in "tri_peaks", CROWDED:
        spots = a_few_moves(game, 0)[0].spots
        shape = [spot for spot in spots if spot.zone.kind == "shape"]
        plain = draw_text(shape)
        bare = re.sub(r"\x1b\[[0-9;]*m", "", draw_text(shape, colour=True))
        assert list(map(len, bare.splitlines())) == list(map(len, plain.splitlines()))
        assert all(spot.name in plain for spot in shape) and len(re.findall("[♣♦♥♠]", bare)) in (6, 10)


def test_prose_says_which_card_covers_which():
    env = TextPlay(gym.make("Pyramid-v0"))
    env.reset(options={"position": TOP})
    text, *_ = env.step(r"\boxed{p5 + p4}")
    assert text.splitlines()[1:7] == [
        "p0: 2C, covered by p1 and p2",
        "p1: 3D, covered by p3",
        "p2: 7H, free",
        "p3: KS, free",
        "s: 2 left, next QD, the others face down",
        "w: 9H",
    ]


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
@pytest.mark.parametrize("open_cards", [False, True])
@pytest.mark.parametrize(
    ("env_id", "one", "other"),
    [
        ("Pyramid-v0", pyramid("2C", "QD 5C 6C"), pyramid("2C", "QD 6C 5C")),
        ("TriPeaks-v0", PEAKS, PEAKS | {"shape": ["JC", *PEAKS["shape"][1:]], "stock": ["2C"]}),
    ],
)
def test_no_picture_shows_a_covered_card_or_more_than_the_top_of_the_stock(mode, open_cards, env_id, one, other):
    views = [start(env_id, position, render_mode=mode, open_cards=open_cards).render() for position in (one, other)]
    assert np.array_equal(*views) != open_cards


@pytest.mark.parametrize(
    ("game", "position", "move", "kind", "words"),
    [
        ("pyramid", TOP, "p4+p5", "pair", "Remove 4♣ and 9♠"),
        ("pyramid", TOP, "p4+w", "pair", "Remove 4♣ and 9♥ from the waste"),
        ("pyramid", TOP, "p3>x", "discard", "Discard K♠"),
        ("pyramid", TOP, "deal", "deal", "Deal, showing Q♦, with 5♣ next in the stock"),
        ("pyramid", pyramid("2C", "KD 5C"), "s>x", "discard", "Discard K♦ from the stock, with 5♣ next in the stock"),
        ("tri_peaks", PEAK, "p3>h0", "shape to heap", "9♦ onto the heap, turning up 2♣"),
        ("tri_peaks", PEAK, "deal", "deal", "Deal, showing J♣"),
        ("take_away", HEAPS, "t0>h1", "pile to heap", "5♣ onto h1"),
        ("simple_pairs", REFILLS, "t0+t1", "pair", "Remove 5♣ and 5♦, refilling t0 with K♠ and t1 with 2♦"),
        ("apophis", GATHERS, "deal", "deal", "Gather the piles and deal"),
        ("right_and_left", TWINS, "t0+t1", "pair", "Remove 5♣ from t0 and 5♣ from t1"),
    ],
)
def test_moves_in_words_with_their_places_marked(game, position, move, kind, words):
    board = Board.of(batch_at(game, position))
    made = Move(board, board.game.parse_action(move))
    assert outcome(made) == words and kind_of_move(made.game, made.action) == kind
    marked = {spot.name for spot in made.marked_table() if spot.marked}
    assert marked in ({"s"}, {"stock"}) if move == "deal" else marked == set(re.split("[+>]", move)) - {"x"}


@pytest.mark.parametrize(
    ("game", "position", "typed", "meant"),
    [
        ("pyramid", TOP, "9s 4c", "p4+p5"),
        ("pyramid", TOP, "w + p4", "p4+w"),
        ("pyramid", TOP, "5 4", "p4+p5"),
        ("pyramid", TOP, "9h", "p4+w"),
        ("pyramid", TOP, "ks", "p3>x"),
        ("pyramid", TOP, "ks x", "p3>x"),
        ("pyramid", pyramid("AC"), "qd", "p0+s"),
        ("pyramid", pyramid("AC"), "s ac", "p0+s"),
        ("pyramid", TOP, "4c", "Say where it goes: p4+p5, p4+w."),
        ("pyramid", TOP, "3d", "3D is covered by p3 and p4."),
        ("pyramid", TOP, "5c", "5C is not a free card."),
        ("tri_peaks", PEAKS, "9d", "p3>h0"),
        ("tri_peaks", PEAKS, "7h 8s", "p4>h0"),
        ("tri_peaks", PEAKS, "p4 h", "p4>h0"),
        ("tri_peaks", PEAKS, "2c", "2C is not a free card."),
        ("take_away", HEAPS, "9d", "t1>h2"),
        ("take_away", HEAPS, "5c 6s", "t0>h1"),
        ("right_and_left", TWINS, "5c 5c", "t0+t1"),
    ],
)
def test_typed_pairs_and_heaps(game, position, typed, meant):
    batch = batch_at(game, position)
    try:
        answer = batch.game.action_name(read_move(batch, typed))
    except InputError as error:
        answer = str(error)
    assert answer == meant


def test_a_game_of_pyramid_is_typed_saved_and_animated(cli, tmp_path):
    typed = ["rules", "jh 2s", "7d 3s", "moves", "p22+p27", "d", "save game.json", "save game.gif"]
    output = cli("play", "pyramid", "--deal", 3, "--policy", "random", typed="\n".join(typed))
    assert "removes two free cards" in output and "Illegal" in output and "p22+p27 (4C 9C)" in output
    assert json.loads((tmp_path / "game.json").read_text())["moves"] == ["p21+p23", "p22+p27", "deal"]
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames == 4


@pytest.mark.parametrize("game", ["pyramid", "tri_peaks", "golf"])
def test_a_menu_gives_hints_and_tells_its_rows(cli, game):
    assert "Hint from random" in cli("play", game, "--deal", 3, typed="d\nhint random,encoding=menu")
    replay = replay_of(find_game(game), {}, 3, "random,encoding=menu", 0)
    frames = player_data(replay)["lines"][0]["frames"][:-1]
    played = [next(choice for choice in frame["choices"] if choice["played"]) for frame in frames]
    assert [re.split("[ ×]", choice["name"])[0] for choice in played] == replay.record()["moves"]
    assert max(len(choice["words"]) for frame in frames for choice in frame["choices"]) < 200


def test_a_gif_has_the_colours_that_its_first_tables_lack(tmp_path):
    game = find_game("robert")
    replay = Replay(game, game.resolve({}), 4, [game.parse_action("deal")] * 12)
    writer_for(path := tmp_path / "game.gif")(replay, path)
    with Image.open(path) as gif:
        for frame, table in zip(ImageSequence.Iterator(gif), arrange_game(scenes_of(replay)), strict=True):
            error = np.abs(np.array(frame.convert("RGB"), int) - np.array(draw_picture(table))).max(axis=2)
            assert (error > 40).mean() < 0.005
