"""Golf: its table, its notation and its `Game`."""

from solitaire_envs.core.cards import card_name
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import Game, Rules
from solitaire_envs.core.layout import Table, Zone
from solitaire_envs.core.options import Options
from solitaire_envs.games import stock
from solitaire_envs.games.golf import encodings, rules
from solitaire_envs.games.golf.rules import DEAL, PILES, STOCK_SIZE, TABLEAU_SIZE, TALLEST
from solitaire_envs.games.removal.game import RemovalGame
from solitaire_envs.jit.compiling import Record

PLACES = tuple(f"t{pile}" for pile in range(PILES))


def read(state: Record) -> Table:
    return {
        "tableau": [cards[:height].tolist() for cards, height in zip(state.tableau, state.height, strict=True)],
        "stock": stock.read(state.stock),
        "waste": [state.waste[: state.waste_size].tolist()],
    }


def write(state: Record, table: Table) -> None:
    if not table["waste"][0]:
        raise InputError("The waste must hold at least one card.")
    for pile, cards in enumerate(table["tableau"]):
        state.tableau[pile, : len(cards)], state.height[pile] = cards, len(cards)
    for card in table["waste"][0]:
        rules.add_to_waste(state, card)
    stock.write(state.stock, table["stock"])


def why_illegal(state: Record, action: int) -> str:
    if action == DEAL:
        return "The stock is empty."
    if state.height[action] == 0:
        return f"Pile {action} is empty."
    card, waste = card_name(rules.top_card(state, action)), card_name(rules.waste_top(state))
    return f"{card} is not one rank above or below {waste}."


def explain(options: Options) -> str:
    lines = [
        "You win by emptying the seven piles.",
        "t4>w plays the top card of pile t4 to the waste. It must be one rank above or below the waste's top card.",
        f"Suits do not matter. Aces are low, and King and Ace are {'also' if options['wrap'] else 'not'} neighbours.",
        "deal turns the next card of the stock onto the waste, at any time. Covered waste cards never come back.",
        stock.explain(options),
    ]
    return "\n".join(lines)


def described(options: Options) -> Game:
    """The same game on the engine of removal games. A test holds the two in lockstep."""
    layout = {"piles": [TALLEST] * PILES, "heaps": ["dealt"], "stock": "heap", "win": "layout"}
    return RemovalGame.of({"name": "golf", **layout, "wrap": options["wrap"], "open_cards": options["open_stock"]})


GAME = Game(
    name="golf",
    env_id="Golf-v0",
    rules=Rules(
        state=rules.STATE,
        actions=(*(f"{source}>w" for source in PLACES), "deal"),
        to_clear=TABLEAU_SIZE,
        deal=rules.deal,
        legal_moves=rules.legal_moves,
        play=rules.play,
        cleared=rules.cleared,
        is_won=rules.is_won,
        key=rules.key,
        restore=encodings.restore,
        is_possible=encodings.is_possible,
        shuffle_hidden=stock.shuffle_hidden,
        reveals=stock.reveals_by(DEAL),
        one_way=frozenset(range(DEAL + 1)),
    ),
    encodings=encodings.ENCODINGS,
    zones=(
        Zone("tableau", "piles", PLACES, at=(0, 1), most_cards=TALLEST),
        Zone("stock", "stock", ("stock",), at=(2.5, 0), most_cards=STOCK_SIZE),
        Zone("waste", "waste", ("w",), at=(3.5, 0)),
    ),
    read=read,
    write=write,
    options={"wrap": False, "open_stock": False},
    why_illegal=why_illegal,
    explain=explain,
    described=described,
    own_names={"heaps": "waste", "h0": "w"},
)
GAMES = (GAME,)
