"""Described games and menus in words, pictures, replays and the terminal."""

import itertools
import json

import gymnasium as gym
import numpy as np
import pytest

from helpers import piles, random_action
from solitaire_agents import load_policy
from solitaire_agents.playing.arena import Arena
from solitaire_agents.playing.frames import player_data
from solitaire_agents.playing.replay import record_games
from solitaire_agents.watching.players import replay_of
from solitaire_agents.watching.typed_moves import read_move
from solitaire_envs import InputError, TextPlay, invent
from solitaire_envs.core.replies import ReplyReader
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.registry import find_game
from solitaire_envs.render.geometry import WIDE, arrange, arrange_game, phone_grid
from solitaire_envs.render.scene import scene
from solitaire_envs.render.text import draw_text
from solitaire_envs.runtime.batch import Batch
from solitaire_envs.telling.boards import Board, Move
from solitaire_envs.telling.words import outcome, plan_in_notation, plan_in_words

MINE = 'name = "mine"\npiles = [7, 7, 7, 7, 6, 6, 6, 6]\ncells = 3\nbuild = "any"\nmove = "run"\nempty = "any"\n'
RUN = " ".join(f"{rank}S" for rank in "KQJT98765432A")


def spider(tableau, raised):
    position = {"tableau": piles(tableau), "foundations": {"S": [13] * raised + [0] * (8 - raised)}, "stock": []}
    batch = Batch(find_game("spider_one_suit"), 1, encoding="cards", auto_play=False)
    batch.start(position=position | {"face_down": [0] * 10})
    return batch


def twins():
    return spider(f"{RUN} | KS QS JS TS | 9S 8S 7S | 6S 5S 4S 3S 2S AS ||||||", raised=6)


def tall():
    return spider(f"{RUN} {RUN} {RUN} KS | {RUN.removeprefix('KS ')} ||||||||", raised=4)


@pytest.mark.parametrize(
    ("move", "words"),
    [
        ("t2:3>t1", "9♠ and the 2 cards on it from t2 onto t1"),
        ("t0:9>t1", "9♠ and the 8 cards on it from t0 onto t1"),
        ("t0>f", "K♠ and the 12 cards on it from t0 to its foundation"),
    ],
)
def test_words_tell_twins_apart_and_count_the_cards(move, words):
    batch = twins()
    assert outcome(Move(Board.of(batch), batch.game.parse_action(move))) == words


def test_several_moves_in_words():
    batch = twins()
    carry = list(map(batch.game.parse_action, ["t2>t4", "t2>t5", "t2>t1", "t5>t1", "t4>t1", "t0>f"]))
    assert plan_in_words(Board.of(batch), carry) == (
        "9♠ and the 2 cards on it from t2 onto t1, in 5 moves, then K♠ and the 12 cards on it from t0 to its foundation"
    )
    batch = Batch(find_game("forty_thieves"), 1, encoding="cards")
    batch.start(deal=1)
    deals = [batch.game.parse_action("deal")] * 3
    assert plan_in_words(Board.of(batch), deals) == "Deal 3 times" and plan_in_notation(batch.game, deals) == "deal×3"


def test_of_a_long_plan_the_middle_is_counted():
    batch = twins()
    line = list(map(batch.game.parse_action, [f"t3>t{pile}" for pile in range(4, 10)] + ["t2>t3", "t0>f"] + ["t3>t0"]))
    assert plan_in_words(Board.of(batch), line) == (
        "A♠ from t3 onto t4, then 2♠ from t3 onto t5, then 6 more moves, then 7♠ from t3 onto t0"
    )
    assert plan_in_notation(batch.game, line) == "t3>t4 t3>t5 t3>t6 t3>t7 t3>t8 t3>t9 … t3>t0"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("T2:3 > t1", "t2:3>t1"),
        ("2:3 1", "t2:3>t1"),
        ("t2 t1", "t2:3>t1"),
        ("t2>t1", "t2>t1"),
        ("ks f", "t0>f"),
        ("9s ts", "Say which move you mean: t2:3>t1, t0:9>t1."),
        ("t2 t5", "Say which move you mean: t2>t5, t2:2>t5, t2:3>t5."),
        ("t2:99 t5", "Spider One Suit has no move of 99 cards from t2 to t5."),
    ],
)
def test_typed_moves_with_twins_and_counts(typed, meant):
    batch = twins()
    try:
        answer = batch.game.action_name(read_move(batch, typed))
    except InputError as error:
        answer = str(error)
    assert answer == meant


@pytest.mark.parametrize(
    ("game", "reply", "move"),
    [
        ("spider", r"\boxed{t_3 : 4 \to t_5}", "t3:4>t5"),
        ("spider", "Move: t3:1>t5", "t3>t5"),
        ("spider", "t3:13>fS", "t3>f"),
        ("forty_thieves", "w>fH1", "w>f"),
    ],
)
def test_replies_with_counts_and_several_foundations(game, reply, move):
    assert ReplyReader(find_game(game)).read(reply) == move


@pytest.mark.parametrize("seed", range(12))
def test_an_invented_game_plays_in_words_and_no_two_places_overlap(seed):
    game = find_game(invent(seed))
    env = TextPlay(SolitaireEnv(game, encoding="cards"))
    rng = np.random.default_rng(seed)
    text, info = env.reset(seed=seed)
    batch = env.unwrapped.batch
    for _ in range(20):
        if "Legal moves" not in text:
            break
        action = random_action(rng, info["action_mask"])
        name = game.action_name(action)
        assert outcome(Move(Board.of(batch), action)) and read_move(batch, name) == action
        text, *_, info = env.step(rf"\boxed{{{name}}}")
        assert info["move"] == name and not info["illegal_action"]
    spots = scene(game, game.options, batch.episodes[0].state)
    for grid in WIDE, phone_grid(spots):
        (table,) = arrange_game([spots], grid)
        corners = [{pile.slot, *(card.at for card in pile.cards)} for pile in table.piles]
        for one, other in itertools.combinations(corners, 2):
            assert all(abs(a[0] - b[0]) >= grid.card_width or abs(a[1] - b[1]) >= 78 for a in one for b in other)
    assert table.size[0] <= 576  # so a phone shows it at three fifths of its size or more


def test_the_text_of_spider_counts_twins_and_tells_nothing_of_their_order():
    env = TextPlay(gym.make("Spider-v0", encoding="cards"))
    text, _ = env.reset(options={"deal": 1})
    assert len(text.partition("Unseen cards: ")[2].splitlines()[0].split()) == 94
    position = env.unwrapped.position()
    position["stock"].reverse()
    assert env.reset(options={"position": position})[0] == text


def test_a_pile_of_forty_fits_a_terminal_and_a_frame():
    batch = tall()
    spots = scene(batch.game, batch.options, batch.episodes[0].state)
    for width in 80, 40:
        lines = draw_text(spots, screen=(width, 22)).splitlines()
        assert len(lines) <= 22 and max(map(len, lines)) <= width
        assert f"t0 {RUN} {RUN} {RUN} KS t1" in " ".join(" ".join(lines).split())
    size, (pile, *_) = arrange(spots)
    assert len(pile.cards) == 40 and all(card.at[1] + card.size[1] < size[1] for card in pile.cards)
    for lower, upper in itertools.pairwise(pile.cards):
        assert upper.at[1] - lower.at[1] >= 16 or upper.at[0] - lower.at[0] >= lower.size[0]


def test_a_record_holds_its_description_and_opens_without_the_file(cli, tmp_path):
    (tmp_path / "mine.toml").write_text(MINE)
    played = cli("play", "mine.toml", "--deal", 3, typed="t0 c\nhint random,encoding=menu\nsave typed.json")
    assert "Moves: 1." in played and "Hint from" in played
    cli("replay", "mine.toml", "--deal", 3, "--policy", "random,encoding=menu", "--out", "game.json")
    shown = cli("replay", "game.json")
    (tmp_path / "mine.toml").unlink()
    assert cli("replay", "game.json") == shown and "after 1 move" in cli("replay", "typed.json")
    assert json.loads((tmp_path / "game.json").read_text())["description"]["cells"] == 3


@pytest.mark.parametrize("name", ["spider", "forty_thieves", pytest.param("klondike", marks=pytest.mark.slow)])
def test_a_menu_policy_shows_every_row_in_words(name):
    game = find_game(name)
    arena = Arena(game, game.resolve({}), 60)
    (replay,) = record_games(arena, load_policy("random,encoding=menu", game), np.array([1]))
    data = player_data(replay)
    frames = iter(data["lines"][0]["frames"][:-1])
    env = gym.make(game.env_id, encoding="menu")
    following = env.reset(options={"deal": 1})[1]["moves"]
    for frame, opinion in zip(frames, replay.opinions, strict=True):
        if following:
            assert frame["marks"] == ["part of a plan"]
            following -= 1
            continue
        rows = [row[-1] for row in env.unwrapped.menu()]
        assert sorted(choice["name"].split()[-1].split("×")[0] for choice in frame["choices"]) == sorted(rows)
        assert all(choice["words"] and choice["score"] == round(1 / len(rows), 4) for choice in frame["choices"])
        following = env.step(opinion.answer)[-1]["moves"] - 1
    assert data["measure"] == "probability"


def test_a_game_that_runs_out_of_rows_says_so(cli):
    job = "replay", "spider", "--deal", 1, "--policy", "random,encoding=menu", "--out", "game.json"
    endings = [cli(*job, "--seed", seed) + cli("replay", "game.json") for seed in range(2)]
    assert any(ending.count("worth a row of the menu") == 2 for ending in endings)
    assert not any("the cap" in ending for ending in endings)


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["cards", "menu"])
def test_an_exported_game_is_recovered_without_its_file(cli, tmp_path, monkeypatch, encoding):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    (tmp_path / "mine.toml").write_text(MINE)
    cli(
        "export",
        "mine.toml",
        "mine/menu-v0",
        "--policy",
        "random,encoding=menu",
        "--deals",
        "1-3",
        "--encoding",
        encoding,
    )
    (tmp_path / "mine.toml").unlink()
    dataset = minari.load_dataset("mine/menu-v0")
    env = dataset.recover_environment()
    for deal, episode in enumerate(dataset.iterate_episodes(), start=1):
        env.reset(options={"deal": deal})
        steps = [env.step(action) for action in episode.actions]
        assert np.array_equal([step[0] for step in steps], episode.observations[1:])
        assert not any(step[-1]["illegal_action"] for step in steps)
        assert episode.terminations[-1] or episode.truncations[-1]


def canfield():
    batch = Batch(find_game("canfield"), 1, encoding="cards")
    batch.start(deal=1)
    return batch


def test_a_reserve_and_a_base_show_in_text_and_pictures():
    batch = canfield()
    position = batch.position(0)
    spots = Board.of(batch).spots
    text = draw_text(spots)
    base = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"][position["base"] - 1]
    (reserve,) = position["reserve"]
    assert [card in text for card in reserve] == [False] * 12 + [True] and text.count(f"({base})") == 3
    assert [pile.awaited_rank for pile in arrange(spots).piles].count(base) == 3


@pytest.mark.parametrize("name", ["canfield", "flower_garden", "king_albert", "fan", "duke", "hawaiian"])
def test_reserves_and_many_piles_are_laid_out_told_and_typed(name):
    game = find_game(name)
    replay = replay_of(game, {}, 1, "random", 0)
    first = replay.start()
    moves = first.line(replay.actions[:40])
    for move in moves:
        assert outcome(move) and read_move(move.before.batch(), move.name) == move.action
        if move.name.startswith("r"):
            assert "from the reserve" in outcome(move) or f"from {move.places[0]}" in outcome(move)
    scenes = [first.spots, *(move.marked_table() for move in moves)]
    for grid in WIDE, phone_grid(first.spots):
        table = arrange_game(scenes, grid)[-1]
        corners = [{pile.slot, *(card.at for card in pile.cards)} for pile in table.piles]
        for one, other in itertools.combinations(corners, 2):
            assert all(abs(a[0] - b[0]) >= grid.card_width or abs(a[1] - b[1]) >= 78 for a in one for b in other)
    assert table.size[0] <= 576 and max(map(len, draw_text(scenes[-1], screen=(80, 24)).splitlines())) <= 80
