"""Reserves, refills, bases, wrapping and building both ways, on positions that are small enough to check by eye."""

import numpy as np
import pytest

from helpers import DECK, legal, piles, play
from solitaire_envs import InputError, Simulator, describe, invent
from solitaire_envs.env import SolitaireEnv

RANKS = "A23456789TJQK"
PLAIN = {"name": "mine", "build": "any", "move": "run", "empty": "any", "stock": "waste"}


def table(keys, tableau, reserve=None, waste="", stock="", encoding="cards", **others):
    """An env at this position. The cards that it does not name lie at the end of the stock."""
    position = {"tableau": piles(tableau), "foundations": dict.fromkeys("CDHS", 0), "waste": waste.split(), "pass": 1}
    position |= others
    layout = {"piles": [min(len(pile), 1) for pile in position["tableau"]]}
    if reserve is not None:
        position["reserve"] = piles(reserve)
        layout["reserve"] = [max(len(stack), 1) for stack in position["reserve"]]
    named = f"{tableau} {reserve} {waste} {stock}".split()
    position["stock"] = stock.split() + [card for card in DECK if card not in named]
    env = SolitaireEnv(PLAIN | layout | keys, encoding=encoding, on_illegal="raise")
    env.reset(options={"position": position})
    return env


def moves_from(env, place):
    return {move for move in legal(env) if move.startswith(place)}


def dealt(game, number=1):
    simulator = Simulator(game)
    return simulator.positions(simulator.deal(number))[0]


def test_a_reserves_top_card_goes_to_a_pile_a_cell_or_a_foundation_and_nothing_goes_back():
    env = table({"cells": 1}, "9S | 2H", reserve="3C 8D | AH", cells=[None])
    assert moves_from(env, "r") == {"r0>t0", "r0>c", "r1>t1", "r1>c", "r1>f"}
    assert not any(">r" in move for move in env.batch.game.actions)
    play(env, "r0>c")
    assert env.position()["cells"] == ["8D"] and env.position()["reserve"] == [["3C"], ["AH"]]


def test_built_both_ways_a_run_keeps_to_one_direction_and_lands_on_either_neighbour():
    env = table({"direction": "both"}, "5S 6S 7S | 4H | 6H | 6C 7C 6D | 8H")
    assert moves_from(env, "t0:3") == {"t0:3>t1", "t0:3>t2", "t0:3>t3"}
    assert moves_from(env, "t3:") == {"t3:2>t2", "t3:2>t4"}


def test_a_king_goes_on_an_ace_only_with_wrap_and_an_ace_on_a_king_only_both_ways():
    for keys, moves in (
        ({}, set()),
        ({"wrap": True}, {"t0>t1"}),
        ({"wrap": True, "direction": "both"}, {"t0>t1", "t1>t0"}),
    ):
        assert legal(table(keys, "KS | AH")) - {"deal", "t1>f"} == moves


def test_a_run_that_wraps_may_be_longer_than_thirteen_cards():
    run = " ".join(rank + suit for suit in "SH" for rank in RANKS[::-1])
    assert "t0:26>t1" in legal(table({"wrap": True}, f"{run} | AD"))


@pytest.mark.parametrize("keys", [{"base": 5}, {"wrap": True}, {"base": 5, "wrap": True, "direction": "both"}])
def test_only_a_king_fills_a_gap_whatever_the_base(keys):
    env = table(keys | {"empty": "king"}, "KS | 4H | 9D | ")
    assert {move for move in legal(env) if move.endswith(">t3")} == {"t0>t3"}


def test_a_foundation_goes_on_from_king_to_ace_and_a_dealt_base_stays_when_its_card_comes_back():
    env = table({"base": "dealt", "take_back": True}, "2H AH KH QH | KS", base=12)
    assert play(env, "t0>f", "fH>t1", "t1>f", "t0>f", "t0>f", "t0>f")[-1]["cards_cleared"] == 4
    assert env.position()["foundations"]["H"] == 4 and env.position()["base"] == 12
    with pytest.raises(InputError, match="base must be a rank from 1 to 13"):
        table({"base": "dealt"}, "2H | KS", base=0)


def test_a_card_or_a_whole_pile_moves_and_nothing_between():
    env = table({"move": "card_or_pile"}, "9S 8S 7S | TH | 9H | 8H")
    assert moves_from(env, "t0") == {"t0>t3", "t0:3>t1"}


def test_a_refill_takes_the_wastes_top_card_or_else_one_card_of_the_stock():
    env = table({"refill": "stock", "draw": 3, "empty": "none"}, "AS | AH | ", waste="7D", stock="9C 4C")
    play(env, "t0>f", "t1>f")
    position = env.position()
    assert position["tableau"] == [["7D"], ["9C"], []] and position["waste"] == [] and position["stock"][0] == "4C"


def test_a_refill_from_the_reserve_turns_its_next_card_up():
    env = table({"refill": "reserve", "reserve_down": True}, "AS | 5H", reserve="KD QD JD")
    game = env.batch.game
    assert [card > 0 for card in game.known(env.batch.states(0)[0])["reserve"][0]] == [False, False, True]
    play(env, "t0>f")
    assert env.position()["tableau"][0] == ["JD"]
    assert [card > 0 for card in game.known(env.batch.states(0)[0])["reserve"][0]] == [False, True]


@pytest.mark.parametrize("encoding", ["cards", "features", "menu"])
def test_the_player_sees_a_covered_card_of_the_reserve_unless_it_is_down(encoding):
    for is_down in True, False:
        shown = [
            table({"reserve_down": is_down}, "9S | 5H", reserve, encoding=encoding).batch.show().observations
            for reserve in ("AD QD 8D", "QD AD 8D")
        ]
        assert (shown[0] == shown[1]).all() == is_down


def test_the_deal_goes_to_the_piles_the_cells_the_reserve_and_the_base_in_that_order():
    first, *rest = dealt(PLAIN | {"piles": [1]})["tableau"][0] + dealt(PLAIN | {"piles": [1]})["stock"]
    position = dealt(PLAIN | {"piles": [1], "cells": 1, "filled_cells": 1, "reserve": [2, 1], "base": "dealt"})
    assert position["tableau"] == [[first]] and position["cells"] == rest[:1]
    assert position["reserve"] == [[rest[1], rest[3]], [rest[2]]] and position["stock"] == rest[5:]
    assert position["base"] == RANKS.index(rest[4][0]) + 1 and position["foundations"][rest[4][1]] == 1


def test_the_cards_of_the_base_rank_start_up():
    position = dealt("deuces")
    assert all(heights == [1, 1] for heights in position["foundations"].values())
    assert not any(card[0] == "2" for card in position["stock"])


def test_sunk_kings_and_the_other_cards_keep_their_order():
    for number in range(10):
        plain = dealt(describe("bakers_dozen") | {"kings_sunk": False}, number)["tableau"]
        assert dealt("bakers_dozen", number)["tableau"] == [sorted(pile, key=lambda c: c[0] != "K") for pile in plain]


def test_nearly_two_decks_move_at_once_between_the_last_of_eighteen_piles():
    rules = {"name": "wide", "decks": 2, "piles": [6] * 14 + [5] * 4, "build": "any", "move": "any", "empty": "any"}
    cards = 2 * DECK
    cards.remove("2H")
    position = {"tableau": [[]] * 16 + [["2H"], cards], "foundations": {suit: [0, 0] for suit in "CDHS"}}
    env = SolitaireEnv(rules, encoding="cards", on_illegal="raise")
    env.reset(options={"position": position})
    play(env, "t17:103>t16")
    assert env.position()["tableau"][16] == ["2H", *cards]
    assert env.action_name(env.batch.last_moves(0)[0]) == "t17:103>t16"


def test_games_with_any_keys_are_invented_the_same_in_every_release():
    games = [invent(seed, family="building") for seed in range(300)]
    for key in "reserve", "reserve_down", "refill", "wrap", "base", "direction", "kings_sunk":
        assert 10 < sum(key in game for game in games) < 200
    assert any(game["move"] == "card_or_pile" for game in games) and np.max([len(game["piles"]) for game in games]) > 13
    assert games[7] == {
        "name": "invented_building_7",
        "piles": [4, 4, 4, 5, 5, 5, 5, 5, 5, 5],
        "build": "other_suit",
        "move": "card_or_pile",
        "empty": "king",
        "cells": 4,
        "reserve": [5],
        "reserve_down": True,
        "refill": "reserve",
    }
