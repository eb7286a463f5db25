"""The language in which a removal game is described. docs/removal.md is its manual."""

from collections import Counter
from typing import Any

from solitaire_envs.core.cards import ACE, DECK, KING, RANK_NAMES, SUITS, card_name, parse_card
from solitaire_envs.core.errors import InputError, brief
from solitaire_envs.games.language import (
    DECKS,
    DRAW,
    PASSES,
    REQUIRED,
    Description,
    Language,
    counts_of,
    is_whole,
    items_of,
    plain_word,
    refuse_unmet,
)
from solitaire_envs.games.removal.shapes import count_places, read_shape
from solitaire_envs.games.removal.table import MOST_HEAPS, MOST_PILES, STOCKS

_DEFAULTS: Description = {
    "name": REQUIRED,
    "decks": 1,
    "shape": None,
    "piles": None,
    "covered_down": False,
    "match": None,
    "heaps": None,
    "wrap": False,
    "stock": "none",
    "draw": 1,
    "passes": 1,
    "stock_top": False,
    "win": "all",
    "open_cards": False,
}
_ALL_RANKS = range(ACE, KING + 1)
_SUMS = range(1, 2 * KING + 1)
_MOST_MATCHES = 200  # more than every rank and every pair in both orders
_MATCH_VALUES = f'a sum from 1 to {2 * KING}; "rank"; or a list of one or two ranks each, as in ["K", "AQ", "77"]'


def matches(full: Description) -> list[tuple[int, ...]]:
    """The ranks that leave together: one alone, or two with the lower first."""
    match = full["match"]
    if match == "rank":
        return [(rank, rank) for rank in _ALL_RANKS]
    if isinstance(match, int):
        pairs = [(rank, match - rank) for rank in _ALL_RANKS if rank <= match - rank <= KING]
        return [(match,), *pairs] if match <= KING else list(pairs)
    return [_read_ranks(letters) for letters in match or ()]


def lone_ranks(full: Description) -> list[int]:
    return [ranks[0] for ranks in matches(full) if len(ranks) == 1]


def staying_ranks(full: Description) -> list[int]:
    """Those that can never leave."""
    return [] if full["heaps"] else [rank for rank in _ALL_RANKS if not any(rank in ranks for ranks in matches(full))]


def has_deal(full: Description) -> bool:
    return full["stock"] in ("heap", "waste", "piles")


def has_passes(full: Description) -> bool:
    return full["stock"] in ("waste", "piles")


def cards_in_layout(full: Description) -> int:
    """How many are dealt to the shape and the piles."""
    return count_places(full["shape"]) + sum(full["piles"] or ())


def cards_on_heaps(full: Description) -> int:
    """At the start."""
    return sum(start != "empty" for start in full["heaps"] or ())


def cards_in_stock(full: Description) -> int:
    """How many the deal leaves over."""
    return DECK * full["decks"] - cards_in_layout(full) - cards_on_heaps(full)


def stock_feeds_piles(full: Description) -> bool:
    return full["stock"] in ("piles", "refill")


def cards_to_clear(full: Description) -> int:
    if full["win"] == "layout":
        return cards_in_layout(full) + cards_in_stock(full) * stock_feeds_piles(full)
    return (DECK - SUITS * len(staying_ranks(full))) * full["decks"] - cards_on_heaps(full)


def _read_match(value: Any) -> Any:
    """Equal rules get one spelling: a list is sorted, and gives way to a sum or "rank" that says the same."""
    if is_whole(value) and value in _SUMS:
        return int(value)
    if isinstance(value, str) and plain_word(value) == "rank":
        return "rank"
    if (entries := items_of(value, _MOST_MATCHES)) is None:
        raise InputError(f"match must be {_MATCH_VALUES}; not {brief(value)}.")
    groups = sorted(set(map(_read_ranks, entries)))
    shorter = (match for match in ("rank", *_SUMS) if sorted(matches({"match": match})) == groups)
    return next(shorter, ["".join(RANK_NAMES[rank - 1] for rank in ranks) for ranks in groups])


def _read_ranks(entry: Any) -> tuple[int, ...]:
    letters = "".join(entry.upper().split()).replace("10", "T") if isinstance(entry, str) else ""
    if not (1 <= len(letters) <= 2 and set(letters) <= set(RANK_NAMES)):
        raise InputError(f"match must be {_MATCH_VALUES}. The ranks are {RANK_NAMES}, so {brief(entry)} cannot be met.")
    return tuple(sorted(RANK_NAMES.index(letter) + 1 for letter in letters))


def _read_heaps(value: Any) -> list[str]:
    wrong = InputError(
        f'heaps must list how each of 1 to {MOST_HEAPS} heaps starts: "empty", "dealt", or a card such as "AS"; '
        f"not {brief(value)}."
    )
    if (starts := items_of(value, MOST_HEAPS)) is None:
        raise wrong
    try:
        return [word if word in ("empty", "dealt") else card_name(parse_card(word)) for word in map(plain_word, starts)]
    except InputError:
        raise wrong from None


def _check(full: Description) -> None:
    if (full["match"] is None) == (full["heaps"] is None):
        raise InputError("A removal game has either match, for cards that leave in pairs, or heaps; but not both.")
    _check_deal(full)
    _check_rules(full)
    _check_match(full)


def _check_deal(full: Description) -> None:
    named = Counter(start for start in full["heaps"] or () if start not in ("empty", "dealt"))
    for card, count in named.items():
        if count > full["decks"]:
            raise InputError(f"heaps names {card} {count} times, and decks = {full['decks']} has {full['decks']}.")
    left_over = cards_in_stock(full)
    counts = {"shape": count_places(full["shape"]), "piles": sum(full["piles"] or ()), "heaps": cards_on_heaps(full)}
    takers = " and ".join(f"{key} takes {count}" for key, count in counts.items() if count) or "nothing is dealt"
    supply = f"decks = {full['decks']} gives {DECK * full['decks']} cards"
    if left_over < 0:
        raise InputError(f"{takers}, but {supply}.")
    if left_over and full["stock"] == "none":
        raise InputError(
            f"{supply} and {takers}, so {left_over} are left over. "
            'Deal them too, or set stock = "heap", "waste", "piles" or "refill".'
        )


def _check_rules(full: Description) -> None:
    """Refuse a key that would mean nothing beside another."""
    stock = full["stock"]
    has_layout = cards_in_layout(full) > 0
    needs = [
        ("draw", full["draw"] != 1 and stock != "waste", 'stock = "waste"'),
        ("stock_top", full["stock_top"] and stock != "waste", 'stock = "waste"'),
        ("passes", full["passes"] != 1 and not has_passes(full), 'stock = "waste" or "piles"'),
        ("stock", stock == "heap" and len(full["heaps"] or ()) != 1, "heaps with exactly one heap"),
        ("stock", stock == "piles" and not full["piles"], "piles"),
        ("stock", stock == "refill" and not any(full["piles"] or ()), "piles that are dealt cards"),
        ("wrap", full["wrap"] and not full["heaps"], "heaps"),
        ("covered_down", full["covered_down"] and not has_layout, "a shape or piles"),
        ("covered_down", full["covered_down"] and stock == "piles", 'another stock than "piles"'),
        ("win", full["win"] == "layout" and not has_layout, "a shape, or piles that are dealt cards"),
    ]
    refuse_unmet(full, needs)
    if full["heaps"] and not (has_layout or has_passes(full)):
        raise InputError('heaps needs cards to play: a shape, piles, or stock = "waste".')


def _check_match(full: Description) -> None:
    talon = (full["stock"] == "waste") + full["stock_top"]
    free_at_once = count_places(full["shape"]) + len(full["piles"] or ()) + talon
    if full["match"] and free_at_once < 2 and not lone_ranks(full):
        raise InputError("match cannot be met, as no two cards are ever free. Add a shape, piles or stock_top.")


LANGUAGE = Language(
    family="removal",
    defaults=_DEFAULTS,
    numbers={"decks": DECKS, "draw": DRAW, "passes": PASSES},
    words={"stock": STOCKS, "win": ("all", "layout")},
    readers={"shape": read_shape, "piles": counts_of("piles", MOST_PILES), "match": _read_match, "heaps": _read_heaps},
    check=_check,
)
