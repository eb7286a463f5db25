"""Building games that nobody wrote, drawn by a seed."""

from typing import Any

from solitaire_envs.core.cards import ACE, DECK, KING, SUITS
from solitaire_envs.games.building.description import LANGUAGE
from solitaire_envs.games.building.table import MOST_CELLS, MOST_PILES, MOST_RESERVES
from solitaire_envs.games.dice import Dice
from solitaire_envs.games.language import Description

_USUAL_PILES = 13  # at most


def invent_plain_game(seed: int) -> Description:
    """With no reserve, base, wrapping or refill, and built down."""
    return LANGUAGE.checked({"name": f"invented_{seed}"} | _plain_game(Dice(seed, "invention")))


def invent_building_game(seed: int) -> Description:
    """With any of the keys of real games."""
    dice = Dice(seed, "invention of a building game")
    game: dict[str, Any] = {"name": f"invented_building_{seed}"} | _plain_game(dice)
    game |= _order(dice, game)
    if game["decks"] == 2 and dice.one_in(8):
        game["piles"] = _spread(sum(game["piles"]), dice.between(_USUAL_PILES + 1, MOST_PILES))
    if game.get("base") == "dealt" and game["stock"] == "none":
        _take_from_piles(game["piles"], 1)
    game |= _reserve(dice, game)
    if game["stock"] != "none" and "refill" not in game and dice.one_in(4):
        game["refill"] = "stock"
    game["face_down"] = _face_down(dice, game["piles"])
    game["kings_sunk"] = dice.one_in(10)
    return LANGUAGE.checked(game)


def _order(dice: Dice, game: dict[str, Any]) -> dict[str, Any]:
    """How ranks follow each other."""
    order: dict[str, Any] = {"direction": dice.pick({"down": 5, "both": 1}), "wrap": dice.one_in(6)}
    if game["foundations"] == "cards" and dice.one_in(3):
        is_dealt = not game["aces_first"] and dice.one_in(2)
        order |= {"base": "dealt" if is_dealt else dice.between(ACE + 1, KING), "wrap": not dice.one_in(5)}
    if game["move"] in ("card", "run") and dice.one_in(4):
        order["move"] = "card_or_pile"
    return order


def _reserve(dice: Dice, game: dict[str, Any]) -> dict[str, Any]:
    """Its cards come out of the piles."""
    if dice.one_in(2):
        return {}
    cards = dice.between(2, min(MOST_RESERVES, sum(game["piles"]) // 2))
    _take_from_piles(game["piles"], cards)
    stacks = _spread(cards, dice.pick({1: 2, 2: 1} | {cards: 2}))
    keys: dict[str, Any] = {"reserve": stacks, "reserve_down": stacks[0] > 1 and dice.one_in(2)}
    return keys | {"refill": "reserve"} if len(stacks) == 1 and not dice.one_in(3) else keys


def _spread(cards: int, stacks: int) -> list[int]:
    return [(cards + stacks - 1 - stack) // stacks for stack in range(stacks)]


def _take_from_piles(piles: list[int], cards: int) -> None:
    for _ in range(cards):
        piles[piles.index(max(piles))] -= 1


def _plain_game(dice: Dice) -> dict[str, Any]:
    game: dict[str, Any] = {"decks": dice.pick({1: 2, 2: 1})}
    game |= _building(dice)
    game |= _stock(dice, game)
    game["cells"] = dice.between(1, MOST_CELLS) if dice.one_in(2 if game["stock"] == "none" else 8) else 0
    game["filled_cells"] = dice.below(game["cells"] // 2 + 1) if dice.one_in(3) else 0
    if game["foundations"] == "cards":
        game["aces_first"] = dice.one_in(6)
        game["take_back"] = game["decks"] == 1 and game["suits"] == SUITS and dice.one_in(3)
    else:
        game["auto_play"] = dice.one_in(4)
    game["piles"] = _piles(dice, game)
    game["face_down"] = _face_down(dice, game["piles"])
    game["open_cards"] = dice.one_in(20)
    return game


def _building(dice: Dice) -> dict[str, Any]:
    empty = dice.pick({"any": 15, "king": 4, "none": 1})
    if dice.one_in(4):
        build = dice.pick({"any": 4, "suit": 1, "colour": 1})
        move = dice.pick({"any": 1} if build == "suit" else {"suit_run": 5, "run": 1, "any": 1})
        suits = dice.pick({4: 3, 2: 2, 1: 1})
        return {"foundations": "runs", "suits": suits, "build": build, "move": move, "empty": empty}
    build = dice.pick({"alternate": 4, "suit": 3, "colour": 1, "other_suit": 1, "any": 1})
    move = dice.pick({"card": 4, "run": 4, "suit_run": 1, "any": 2})
    return {"foundations": "cards", "suits": dice.pick({4: 9, 2: 1}), "build": build, "move": move, "empty": empty}


def _stock(dice: Dice, game: dict[str, Any]) -> dict[str, Any]:
    waste_weight = 1 if game["foundations"] == "runs" else 6
    stock = dice.pick({"none": 5 if game["decks"] == 1 else 1, "waste": waste_weight, "piles": 4})
    if stock == "waste":
        return {"stock": stock, "draw": dice.pick({1: 3, 3: 1}), "passes": dice.pick({1: 5, 2: 1, 3: 1, "none": 2})}
    return {"stock": stock, "fill_gaps": stock == "piles" and game["empty"] == "any" and dice.one_in(3)}


def _piles(dice: Dice, game: dict[str, Any]) -> list[int]:
    count = dice.between(6, 10) if game["decks"] == 1 else dice.between(8, _USUAL_PILES)
    aces = SUITS * game["decks"] if game.get("aces_first") else 0
    cards = DECK * game["decks"] - aces - game["filled_cells"]
    if game["stock"] != "none":
        cards = cards * dice.between(30, 65) // 100
    slope = dice.pick({0: 2, 1: 1})
    piles = [0] * count
    for _ in range(cards):  # each card goes to the pile that is furthest below the slope
        piles[min(range(count), key=lambda pile: (piles[pile] > 0, piles[pile] - slope * pile))] += 1
    return [*piles, 0] if count < _USUAL_PILES and dice.one_in(12) else piles


def _face_down(dice: Dice, piles: list[int]) -> list[int]:
    most = dice.pick({0: 4, 1: 1, 3: 1, DECK: 4})
    return [max(min(dealt - 1, most), 0) for dealt in piles]
