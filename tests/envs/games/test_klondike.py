"""Klondike's rules and observations on boards drawn as text, and its heuristic."""

import hashlib

import gymnasium as gym
import numpy as np
import pytest

from helpers import DECK, all_rules, legal, piles, play, start
from solitaire_agents import load_policy
from solitaire_envs.core.cards import card_name, parse_card
from solitaire_envs.core.errors import InputError
from solitaire_envs.registry import find_game

KLONDIKE = find_game("klondike")
UNKNOWN = 1
TALON, DRAWN, TURNS_LEFT, IDLE_TURNS = slice(140, 164), 164, 169, 170  # in `cards`, as the game's page lists them
REACHABLE = slice(204, 256)  # in `features`


def board(tableau, stock="", waste="", pass_number=2):
    """Face-down cards are in lower case. Each foundation reaches up to the lowest card drawn of its suit."""
    drawn = piles(tableau) + [[]] * (7 - len(piles(tableau)))
    named = f"{tableau} {stock} {waste}".upper().replace("|", " ").split()
    heights = {suit: min((DECK.index(card) % 13 for card in named if card[1] == suit), default=13) for suit in "CDHS"}
    assert len(named) + sum(heights.values()) == 52, "every card above the lowest of its suit must be drawn"
    return {
        "tableau": [[card.upper() for card in pile] for pile in drawn],
        "face_down": [sum(card.islower() for card in pile) for pile in drawn],
        "stock": stock.split(),
        "waste": waste.split(),
        "foundations": heights,
        "pass": pass_number,
    }


def klondike(*drawing, pass_number=2, **options):
    return start("Klondike-v0", board(*drawing, pass_number=pass_number), **options)


def dealt(number, **options):
    env = gym.make("Klondike-v0", on_illegal="raise", **options)
    return env, env.reset(options={"deal": number})[0]


def talon(cards):
    return ["?" if card == UNKNOWN else card_name(card) for card in cards[TALON] if card]


def reachable(features):
    return {card_name(4 + index) for index in np.flatnonzero(features[REACHABLE])}


def test_cards_are_dealt_in_rows():
    aces_up = gym.make("AcesUp-v0").unwrapped
    aces_up.reset(options={"deal": 42})
    deck = [card for (card,) in aces_up.position()["tableau"]] + aces_up.position()["stock"]
    position = dealt(42)[0].unwrapped.position()
    assert [pile[row] for row in range(7) for pile in position["tableau"][row:]] == deck[:28]
    assert (position["stock"], position["face_down"], position["pass"]) == (deck[28:], [*range(7)], 1)


def test_a_whole_run_or_part_of_one_moves_and_the_card_beneath_turns_up():
    env = klondike("kd QH JS | KS | QD | ", "KH KC QS", take_back=False)
    assert legal(env) == {"t0>t1", "t0>t2", "t2>t1", "t0>f", "t2>f", "deal", *(f"t1>t{pile}" for pile in range(3, 7))}
    play(env, "t0>t2")
    assert env.unwrapped.position()["tableau"][:3] == [["KD", "QH"], ["KS"], ["QD", "JS"]]
    play(env, "t2>t0")
    assert env.unwrapped.position()["face_down"][0] == 1
    play(env, "t0>t1")
    position = env.unwrapped.position()
    assert position["tableau"][:2] == [["KD"], ["KS", "QH", "JS"]] and position["face_down"][0] == 0


def test_an_empty_pile_takes_only_a_king_with_its_run():
    env = klondike("qs KS QH | QD", "KD KH", take_back=False)
    assert {move for move in legal(env) if move.endswith("t6")} == {"t0>t6"}
    play(env, "t0>t6")
    assert env.unwrapped.position()["tableau"][::6] == [["QS"], ["KS", "QH"]]


@pytest.mark.parametrize(("take_back", "moves"), [(True, {"fH>t0"}), (False, set())])
def test_taking_back(take_back, moves):
    env = klondike("KS | KH | KD | KC QD | QS", take_back=take_back)
    assert {move for move in legal(env) if move.startswith(("fH", "fD"))} == moves | ({"fD>t4"} if take_back else set())
    if take_back:
        assert play(env, "fH>t0")[-1]["cards_cleared"] == 45
        assert env.unwrapped.position()["tableau"][0] == ["KS", "QH"]


def test_nothing_goes_up_by_itself_and_the_last_king_wins():
    env = klondike("ks KH")
    assert play(env, "t0>f")[1:3] == (0, False)
    assert play(env, "t0>f")[1:3] == (1, True)


@pytest.mark.parametrize(("draw", "sizes"), [(3, [3, 5, 0, 3]), (1, [1, 2, 3, 4, 5, 0, 1])])
def test_dealing_keeps_the_order_and_turning_over_is_a_move_of_its_own(draw, sizes):
    cards = ["9S", "TS", "JS", "QS", "KS"]
    env = klondike("", " ".join(cards), draw=draw)
    for size in sizes:
        play(env, "deal")
        position = env.unwrapped.position()
        assert (position["waste"], position["stock"]) == (cards[:size], cards[size:])
    assert position["pass"] == 3


def test_only_the_top_of_the_waste_is_played_and_then_the_card_beneath():
    env = klondike("", "KS", "QS JS TS", take_back=False)
    play(env, "w>f", "w>f", "w>f")
    assert legal(env) == {"deal"}


def test_the_last_pass_ends_the_dealing():
    env = klondike("", "", "QS KS JS", passes=3, take_back=False)
    play(env, "deal", "deal", "w>f")
    assert "deal" not in legal(env) and env.unwrapped.position()["pass"] == 3
    assert "deal" not in legal(klondike("KS"))


def test_the_second_idle_turn_of_the_waste_loses():
    env = klondike("", "", "QS KS")
    assert not play(env, "deal", "deal")[2]
    _, reward, terminated, _, info = play(env, "deal")
    assert (reward, terminated, info["is_success"]) == (0, True, False)


def test_any_other_move_starts_the_count_of_idle_turns_again():
    env = klondike("KH", "", "QS KS")
    assert not play(env, "deal", "deal", "t0>t1", "deal", "deal")[2]
    assert play(env, "deal")[2]


def test_mask_repeats_never_masks_a_deal_and_ignores_unlimited_passes():
    for passes, returns in ((None, False), (9, True)):
        env = klondike("KH", "", "QS KS", mask_repeats=True, passes=passes)
        play(env, "t0>t1", "deal", "deal")
        assert "deal" in legal(env) and ("t1>t0" in legal(env)) == returns


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"face_down": [0] * 7}, {}, "no run: KS lies on QS"),
        ({"face_down": [2, 0, 0, 0, 0, 0, 0]}, {}, "at most 1 face-down"),
        ({"face_down": [1, 1, 0, 0, 0, 0, 0]}, {}, "Pile 1 can have at most 0"),
        ({"face_down": [1, -1, 0, 0, 0, 0, 0]}, {}, "face-down cards"),
        ({"face_down": [1]}, {}, "7 counts"),
        ({"face_down": None}, {}, "7 counts"),
        ({"stock": []}, {}, "missing KH"),
        ({"waste": ["KH"]}, {}, "duplicate"),
        ({"pass": 0}, {}, "pass"),
        ({"pass": "2"}, {}, "pass"),
        ({"pass": 4}, {"passes": 3}, "at most 3"),
    ],
)
def test_an_impossible_position_is_refused(change, options, message):
    with pytest.raises(InputError, match=message):
        start("Klondike-v0", board("qs KS", "KH") | change, **options)


def test_stock_and_waste_hold_at_most_24_cards_together():
    with pytest.raises(InputError, match="at most 24 cards together, not 26"):
        klondike("", " ".join(DECK[:13]), " ".join(DECK[13:26]))


def test_cards_remembers_every_card_drawn_and_no_other():
    env, cards = dealt(1, encoding="cards")
    position = env.unwrapped.position()
    assert talon(cards) == ["?"] * 24
    assert cards[6 * 19 : 7 * 19].tolist() == [UNKNOWN] * 6 + [parse_card(position["tableau"][6][6])] + [0] * 12
    cards = play(env, "deal", "deal")[0]
    assert talon(cards) == position["stock"][:6] + ["?"] * 18 and cards[DRAWN] == 6
    cards = play(env, *["deal"] * 7)[0]
    assert talon(cards) == position["stock"] and cards[[DRAWN, TURNS_LEFT, IDLE_TURNS]].tolist() == [0, 55, 1]


def test_open_cards_shows_every_card():
    env, cards = dealt(1, encoding="cards", open_cards=True, passes=3)
    position = env.unwrapped.position()
    assert talon(cards) == position["stock"] and cards[TURNS_LEFT] == 2
    assert list(map(card_name, cards[6 * 19 : 6 * 19 + 7])) == position["tableau"][6]


@pytest.mark.parametrize(
    ("options", "pass_number", "cards"),
    [
        ({}, 2, "7S 8S TS JS KS"),  # the top, every third from there, every third of the next pass, and the last
        ({"passes": 2}, 2, "7S TS KS"),
        ({}, 1, "7S"),
        ({"open_cards": True}, 1, "7S 8S TS JS KS"),
        ({"draw": 1, "passes": 2}, 2, "7S 8S 9S TS JS QS KS"),
        ({"draw": 1}, 1, "6S 7S"),
    ],
)
def test_features_tells_which_known_cards_dealing_can_reach(options, pass_number, cards):
    position = board("", "8S 9S TS JS QS KS", "6S 7S", pass_number)
    features, _ = gym.make("Klondike-v0", **options).reset(options={"position": position})
    assert reachable(features) == set(cards.split())


@pytest.mark.parametrize("options", [rules for rules in all_rules(KLONDIKE) if rules["open_cards"]], ids=str)
def test_the_reachable_cards_are_those_that_dealing_shows(options):
    rng = np.random.default_rng(0)
    for _ in range(10):
        cards, drawn = rng.permutation(DECK[rng.integers(12) : 13]).tolist(), rng.integers(8)
        env, claims, tops = klondike("KH", pass_number=1, **options), [], []
        position = board("KH", " ".join(cards[drawn:]), " ".join(cards[:drawn]), 1)
        features, over = env.reset(options={"position": position})[0], False
        while not over:
            claims.append(reachable(features))
            tops.append(set(env.unwrapped.position()["waste"][-1:]))
            if over := "deal" not in legal(env):
                break
            features, _, over, _, _ = play(env, "deal")
        assert claims == [set().union(*tops[step:]) for step in range(len(tops))]


def heuristic_games(options, games=48, **view):
    """Play validation deals. Returns the actions by step, and each game's last mask, success and truncation."""
    policy = load_policy("heuristic", game="klondike", options=options)
    deals = f"validation:{games}"
    envs = gym.make_vec("Klondike-v0", games, encoding="cards", deals=deals, on_illegal="raise", **options, **view)
    (observations, info), playing, line = envs.reset(seed=0), np.ones(games, bool), []
    may_deal, won, truncated = np.zeros((3, games), bool)
    while playing.any():
        line.append(np.where(playing, actions := policy(observations, info["action_mask"]), -1))
        observations, _, ended, capped, info = envs.step(actions)
        may_deal[playing], won[playing] = info["action_mask"][playing, -1], info["is_success"][playing]
        truncated[playing] = capped[playing]
        playing &= ~(ended | capped)
    return np.array(line, np.int8), may_deal, won, truncated


def test_the_heuristic_makes_the_same_moves_for_ever_and_gives_up_wherever_it_can_deal():
    digest = hashlib.md5()
    for options in all_rules(KLONDIKE):
        line, may_deal, won, truncated = heuristic_games(options)
        assert not (truncated & may_deal).any()
        assert options["passes"] or (won.sum() >= 8 and truncated.sum() <= 2)
        digest.update(line.tobytes())
    assert digest.hexdigest()[:12] == "5684b6f4b0d0"


@pytest.mark.parametrize("options", [{}, {"draw": 1}, {"passes": 3}], ids=str)
def test_the_heuristic_keeps_to_a_mask_that_forbids_repeats(options):
    _, may_deal, won, truncated = heuristic_games(options, mask_repeats=True)
    assert won.any() and not (truncated & may_deal).any()
