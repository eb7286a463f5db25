"""Klondike: its table, its notation and its `Game`."""

import itertools

from solitaire_envs.core.cards import DECK, FACE_DOWN, FULL_DECK, NO_CARD, SUIT_NAMES, bit, card_name
from solitaire_envs.core.errors import InputError, whole_number
from solitaire_envs.core.game import Game, Rules
from solitaire_envs.core.layout import Table, Zone, foundation_piles, require_every_card
from solitaire_envs.core.options import Choices, Options
from solitaire_envs.games.building.game import BuildingGame
from solitaire_envs.games.klondike import encodings, knowledge, memory, rules
from solitaire_envs.games.klondike.rules import (
    ACCEPTS,
    DEAL,
    FOUNDATION,
    MOST_FACE_DOWN,
    PILES,
    TAKE_BACK,
    TALON,
    TARGETS,
    WASTE,
)
from solitaire_envs.games.waste import waste_remarks
from solitaire_envs.jit.compiling import Record

PLACES = tuple(f"t{pile}" for pile in range(PILES))
FOUNDATIONS = tuple(f"f{suit}" for suit in SUIT_NAMES)
_LAST_PASS = 10**9


def read(state: Record) -> Table:
    talon = state.talon[: state.talon_size].tolist()
    return {
        "tableau": [
            under[:count] + [card for card in reversed(FULL_DECK) if run & bit(card)]
            for under, count, run in zip(state.under.tolist(), state.face_down, state.run.tolist(), strict=True)
        ],
        "stock": [talon[state.drawn :][::-1]],
        "waste": [talon[: state.drawn]],
        "foundations": foundation_piles(state.foundation),
        "face_down": state.face_down.tolist(),
        "pass": int(state.pass_number),
    }


def known(state: Record) -> Table:
    table, unknown = read(state), knowledge.unknown_cards(state)
    for pile in table["tableau"] + table["stock"]:
        pile[:] = [FACE_DOWN if unknown & bit(card) else card for card in pile]
    return table


def write(state: Record, table: Table) -> None:
    require_every_card(table, "tableau", "stock", "waste", "foundations")
    talon, counts = table["waste"][0] + table["stock"][0][::-1], table["face_down"]
    if len(talon) > TALON:
        raise InputError(f"The stock and the waste hold at most {TALON} cards together, not {len(talon)}.")
    if not isinstance(counts, list | tuple) or len(counts) != PILES:
        raise InputError(f"face_down must be a list of {PILES} counts, not {counts!r:.80}.")
    if whole_number("pass", table["pass"]) > (last := state.passes or _LAST_PASS):
        raise InputError(f"Under these rules pass is at most {last:,}, not {table['pass']:,}.")
    for pile, (cards, count) in enumerate(zip(table["tableau"], counts, strict=True)):
        _write_pile(state, pile, cards, whole_number("A count of face-down cards", count, least=0))
    state.talon[: len(talon)], state.talon_size, state.drawn = talon, len(talon), len(table["waste"][0])
    state.foundation[:], state.pass_number = list(map(len, table["foundations"])), table["pass"]


def _write_pile(state: Record, pile: int, cards: list[int], face_down: int) -> None:
    if face_down > (most := min(MOST_FACE_DOWN, max(len(cards) - 1, 0))):
        raise InputError(f"Pile {pile} can have at most {most} face-down cards, not {face_down}.")
    for lower, upper in itertools.pairwise(cards[face_down:]):
        if not ACCEPTS[lower] & bit(upper):
            raise InputError(f"Pile {pile}'s face-up cards are no run: {card_name(upper)} lies on {card_name(lower)}.")
    state.under[pile, :face_down], state.face_down[pile] = cards[:face_down], face_down
    state.run[pile] = sum(map(bit, cards[face_down:]))


def remarks(state: Record) -> list[str]:
    left = int(memory.turns_left(state))
    return waste_remarks(left if left < memory.MOST_TURNS_SHOWN else None, int(state.idle_turns))


def why_illegal(state: Record, action: int) -> str:
    if action == DEAL:
        return "That was the last pass." if state.talon_size else "The stock and the waste are empty."
    if action >= TAKE_BACK:
        if not state.take_back:
            return "Under these rules cards stay on the foundations."
        suit, target = divmod(action - TAKE_BACK, PILES)
        card = rules.foundation_top(state, suit)
    else:
        source, target = divmod(action, TARGETS)
        card = rules.waste_top(state) if source == WASTE else rules.top_card(state, source)
    if card == NO_CARD:
        return "There is no card to move."
    if target == FOUNDATION:
        return f"{card_name(card)} is not the card that its foundation needs next."
    if state.run[target] == 0:
        return "Only a King may move to an empty pile."
    return f"{card_name(rules.top_card(state, target))} takes only a card one rank lower, of the other colour."


def explain(options: Options) -> str:
    drawn = "the next stock card" if options["draw"] == 1 else "the next three stock cards, or those that are left,"
    limit = "any number of times" if options["passes"] is None else f"for {options['passes']} passes in all"
    lines = [
        "You win by moving all 52 cards to the foundations, which build up in suit from Ace to King.",
        "A pile accepts a card one rank below its top card and of the other colour. An empty pile accepts only a King.",
        "t3>t5 moves the face-up card of pile t3 that pile t5 accepts, together with all the cards on it.",
        "t3>f moves the top card of pile t3 to its foundation. No card goes there by itself.",
        "A face-down card turns up as soon as it is uncovered.",
        "w>t2 and w>f move the waste's top card to pile t2 and to its foundation.",
        "fH>t2 moves the top card of the hearts foundation back to pile t2."
        if options["take_back"]
        else "Cards stay on the foundations.",
        f"deal turns {drawn} onto the waste.",
    ]
    if options["passes"] == 1:
        lines.append("You go through the stock only once.")
    else:
        lines.append(f"With an empty stock, deal turns the waste over to form the stock again, {limit}.")
        lines.append("Turning the waste over twice with no move but deal in between loses the game.")
    if options["open_cards"]:
        return "\n".join([*lines, "You see every card, the face-down ones and the stock too."])
    return "\n".join([*lines, "You do not see face-down cards, nor stock cards that were never dealt."])


def described(options: Options) -> Game:
    """The same game on the engine of described games. A test holds the two in lockstep."""
    layout = {"piles": list(range(1, PILES + 1)), "face_down": list(range(PILES)), "stock": "waste"}
    building = {"build": "alternate", "move": "run", "empty": "king"}
    return BuildingGame.of({"name": "klondike", **layout, **building, **options})


GAME = Game(
    name="klondike",
    env_id="Klondike-v0",
    rules=Rules(
        state=rules.STATE,
        actions=(
            *(f"{source}>{target}" for source in (*PLACES, "w") for target in (*PLACES, "f")),
            *(f"{source}>{target}" for source in FOUNDATIONS for target in PLACES),
            "deal",
        ),
        to_clear=DECK,
        deal=rules.deal,
        legal_moves=rules.legal_moves,
        play=rules.play,
        cleared=rules.cleared,
        is_won=rules.is_won,
        key=rules.key,
        repeat_key=rules.repeat_key,
        restore=memory.restore,
        is_possible=memory.is_possible,
        shuffle_hidden=knowledge.shuffle_hidden,
        reveals=knowledge.reveals,
        # A card never returns to the talon. Dealing does repeat positions, but the stalemate rule ends that.
        one_way=frozenset([*range(TARGETS * WASTE, TAKE_BACK), DEAL]),
    ),
    encodings=encodings.ENCODINGS,
    zones=(
        Zone("tableau", "piles", PLACES, at=(0, 1), most_cards=memory.TALLEST, face_down="face_down"),
        Zone("stock", "stock", ("stock",), at=(0, 0), most_cards=TALON),
        Zone("waste", "waste", ("w",), at=(1, 0), most_cards=TALON, shown=3),
        Zone("foundations", "foundations", FOUNDATIONS, at=(3, 0)),
    ),
    tallies=("face_down", "pass"),
    read=read,
    write=write,
    known=known,
    remarks=remarks,
    options={"draw": 3, "passes": None, "take_back": True, "open_cards": False},
    choices={"draw": Choices((1, 3)), "passes": Choices((None, 1, 3), any_count=True)},
    open_option="open_cards",
    why_illegal=why_illegal,
    explain=explain,
    described=described,
    max_steps=1000,
)
GAMES = (GAME,)
