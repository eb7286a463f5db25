"""Removal games that nobody wrote, drawn by a seed."""

from typing import Any

from solitaire_envs.core.cards import DECK, FULL_DECK, RANK_NAMES, card_name
from solitaire_envs.games.dice import Dice
from solitaire_envs.games.language import Description
from solitaire_envs.games.removal.description import LANGUAGE
from solitaire_envs.games.removal.shapes import count_places
from solitaire_envs.games.removal.table import MOST_PILES, MOST_PLACES


def invent_removal_game(seed: int) -> Description:
    dice = Dice(seed, "removal invention")
    game: dict[str, Any] = {"name": f"invented_removal_{seed}", "decks": dice.pick({1: 4, 2: 1})}
    game |= _heaps(dice) if dice.one_in(2) else {"match": _match(dice)}
    game |= _stock(dice, game)
    game |= _layout(dice, game)
    game["covered_down"] = game["stock"] != "piles" and dice.one_in(3)
    game["win"] = "layout" if game["stock"] == "heap" or (game["stock"] != "none" and dice.one_in(2)) else "all"
    game["open_cards"] = dice.one_in(20)
    return LANGUAGE.checked(game)


def _heaps(dice: Dice) -> dict[str, Any]:
    heaps = [dice.pick({"dealt": 3, "empty": 1}) for _ in range(dice.pick({1: 6, 2: 2, 3: 1, 6: 1}))]
    if dice.one_in(5):
        heaps[0] = card_name(FULL_DECK[dice.below(DECK)])
    return {"heaps": heaps, "wrap": not dice.one_in(3)}


def _match(dice: Dice) -> int | str | list[str]:
    kind = dice.pick({"sum": 5, "rank": 2, "list": 2})
    if kind != "list":
        return dice.pick({13: 6, 14: 3, 11: 1, 15: 1}) if kind == "sum" else "rank"
    ranks = list(RANK_NAMES)
    groups = []
    while len(ranks) > 1:  # the last rank may stay for good
        rank = ranks.pop(dice.below(len(ranks)))
        match dice.pick({"with another": 5, "with its own": 2, "alone": 1}):
            case "with another":
                groups.append(rank + ranks.pop(dice.below(len(ranks))))
            case "with its own":
                groups.append(rank + rank)
            case "alone":
                groups.append(rank)
    return groups


def _stock(dice: Dice, game: dict[str, Any]) -> dict[str, Any]:
    has_one_heap = len(game.get("heaps", ())) == 1
    stock = dice.pick({"none": 2, "heap": 8 * has_one_heap, "waste": 4, "piles": 1, "refill": 2})
    keys: dict[str, Any] = {"stock": stock}
    if stock in ("waste", "piles"):
        keys["passes"] = dice.pick({1: 2, 2: 1, 3: 3, "none": 2})
    if stock == "waste":
        keys |= {"draw": dice.pick({1: 3, 3: 1}), "stock_top": dice.one_in(2)}
    return keys


def _layout(dice: Dice, game: dict[str, Any]) -> dict[str, Any]:
    cards = DECK * game["decks"] - sum(start != "empty" for start in game.get("heaps", ()))
    if game["stock"] != "none":
        cards = cards * dice.between(35, 65) // 100
    needs_piles = game["stock"] in ("none", "piles", "refill")
    shape = None if dice.one_in(3) else _shape(dice, min(cards - 3 * needs_piles, MOST_PLACES))
    cards -= count_places(shape)
    if shape and not (needs_piles or (cards and dice.one_in(4))):
        return {"shape": shape}
    count = min(dice.between(3, 8) if shape else dice.between(7, MOST_PILES), cards)
    if game["stock"] in ("piles", "refill") and dice.one_in(2):
        cards = count
    return {"shape": shape, "piles": [(cards + pile) // count for pile in reversed(range(count))]}


def _shape(dice: Dice, most_places: int) -> list[str]:
    """One to three peaks side by side, which grow until they hold as many cards as they may."""
    peaks = dice.pick({1: 3, 2: 2, 3: 2})
    spacing = 2 * dice.between(3, 5)
    rows: list[set[int]] = [{peak * spacing for peak in range(peaks)}]
    while sum(map(len, rows)) + len(wider := {x + aside for x in rows[-1] for aside in (-1, 1)}) <= most_places:
        rows.append(wider)
    columns = range(min(rows[-1]), max(rows[-1]) + 1)
    shape = ["".join("x" if column in row else " " for column in columns) for row in rows]
    return shape[::-1] if dice.one_in(8) else shape
