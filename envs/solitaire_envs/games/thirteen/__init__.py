"""The thirteen-pile games: their table, their notation and their `Game` records."""

from dataclasses import replace

from solitaire_envs.core.cards import (
    ACE,
    DECK,
    KING,
    NO_CARD,
    SUIT_NAMES,
    card_name,
)
from solitaire_envs.core.game import Game, Rules
from solitaire_envs.core.layout import Table, Zone, foundation_piles, require_every_card
from solitaire_envs.core.options import Options
from solitaire_envs.games.building.game import BuildingGame
from solitaire_envs.games.thirteen import encodings, memory, rules
from solitaire_envs.games.thirteen.rules import FOUNDATION, PILES, TAKE_BACK, TARGETS
from solitaire_envs.jit.compiling import Record

PLACES = tuple(f"t{pile}" for pile in range(PILES))
FOUNDATIONS = tuple(f"f{suit}" for suit in SUIT_NAMES)
NO_RANK = KING + 1


def read(state: Record) -> Table:
    piles: list[list[int]] = [[] for _ in PLACES]
    for pile, card in zip(piles, state.top, strict=True):
        while card != NO_CARD:
            pile.insert(0, int(card))
            card = state.beneath[card]
    return {"tableau": piles, "foundations": foundation_piles(state.foundation)}


def write(state: Record, table: Table) -> None:
    require_every_card(table, "tableau", "foundations")
    rules.clear_table(state)
    for pile, cards in enumerate(table["tableau"]):
        for card in cards:
            rules.push(state, pile, card)
    for cards in table["foundations"]:
        for card in cards:
            rules.send_up(state, card)


def why_illegal(state: Record, action: int) -> str:
    if action >= TAKE_BACK:
        if not state.take_back:
            return "Under these rules cards stay on the foundations."
        suit, target = divmod(action - TAKE_BACK, PILES)
        card = rules.foundation_top(state, suit)
    else:
        source, target = divmod(action, TARGETS)
        card = state.top[source]
    if card == NO_CARD:
        return "There is no card to move."
    if target == FOUNDATION:
        return f"{card_name(card)} is not the card that its foundation needs next."
    if state.top[target] == NO_CARD:
        return "Only a King may move to an empty pile." if state.gap_takes_from == KING else "Empty piles stay empty."
    rank = "one rank higher or lower" if state.builds_up else "one rank higher"
    suits = ", of its own suit" if state.same_suit else ", of the other colour" if state.alternate_colours else ""
    return f"{card_name(card)} cannot go on {card_name(state.top[target])}: it needs a card {rank}{suits}."


def _explain(options: Options, host: str, gaps: str) -> str:
    lines = [
        "You win by moving all 52 cards to the foundations fC, fD, fH and fS, each built in suit from Ace to King.",
        f"t3>t7 moves the top card of pile t3 onto pile t7, whose top card must be {host}.",
        f"Aces are low, and King and Ace are not neighbours. An empty pile {gaps}.",
        "t3>f moves the top card of pile t3 to its foundation.",
    ]
    if options["auto_play"]:
        lines.append("After a move from a pile, top cards go to the foundations by themselves while any fits.")
    if options["take_back"]:
        lines.append("fH>t2 takes the top card of foundation fH back onto pile t2, if that pile accepts it.")
    else:
        lines.append("Cards on the foundations stay there.")
    return "\n".join(lines)


def explain_lucky_piles(options: Options) -> str:
    suit = "the same suit" if options["same_suit"] else "any suit"
    return _explain(options, f"one rank higher or lower, of {suit}", "takes only a King")


def _described(name: str, options: Options, **building: str) -> Game:
    """The same game on the engine of described games. A test holds the two in lockstep."""
    flags = {"auto_play": options["auto_play"], "take_back": options["take_back"]}
    layout = {"piles": [DECK // PILES] * PILES, "move": "card", "auto_cards": "all"}
    return BuildingGame.of({"name": name, **layout, **building, **flags})


def _described_lucky_piles(options: Options) -> Game:
    build = "suit" if options["same_suit"] else "any"
    return _described("lucky_piles", options, build=build, direction="both", empty="king")


LUCKY_PILES = Game(
    name="lucky_piles",
    env_id="LuckyPiles-v0",
    rules=Rules(
        state=rules.STATE,
        actions=(
            *(f"{source}>{target}" for source in PLACES for target in (*PLACES, "f")),
            *(f"{source}>{target}" for source in FOUNDATIONS for target in PLACES),
        ),
        to_clear=DECK,
        deal=rules.deal,
        legal_moves=rules.legal_moves,
        play=rules.play,
        cleared=rules.cleared,
        is_won=rules.is_won,
        key=rules.key,
        key_after=rules.key_after,
        restore=memory.restore,
        is_possible=memory.is_possible,
    ),
    encodings=encodings.ENCODINGS,
    zones=(
        Zone("tableau", "piles", PLACES, at=(0, 1)),
        Zone("foundations", "foundations", FOUNDATIONS, at=(4.5, 0)),
    ),
    read=read,
    write=write,
    options={"auto_play": True, "take_back": True, "same_suit": False},
    fixed={"builds_up": True, "gap_takes_from": KING},
    why_illegal=why_illegal,
    explain=explain_lucky_piles,
    described=_described_lucky_piles,
    max_steps=500,
)
LUCKY_THIRTEEN = replace(
    LUCKY_PILES,
    name="lucky_thirteen",
    env_id="LuckyThirteen-v0",
    options={"auto_play": True, "take_back": True},
    fixed={"gap_takes_from": NO_RANK},
    explain=lambda options: _explain(options, "one rank higher, of any suit", "stays empty"),
    described=lambda options: _described("lucky_thirteen", options, build="any", empty="none"),
)
LUCKIER_THIRTEEN = replace(
    LUCKY_THIRTEEN,
    name="luckier_thirteen",
    env_id="LuckierThirteen-v0",
    fixed={"alternate_colours": True, "gap_takes_from": ACE},
    explain=lambda options: _explain(options, "one rank higher, of the other colour", "takes any card"),
    described=lambda options: _described("luckier_thirteen", options, build="alternate", empty="any"),
)
GAMES = (LUCKY_PILES, LUCKY_THIRTEEN, LUCKIER_THIRTEEN)
