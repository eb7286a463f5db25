"""What the two sets of tokens share."""

from solitaire_agents.games.building.moves import is_deal
from solitaire_envs.core.cards import NO_CARD, rank_of
from solitaire_envs.games.building.ranks import accepts
from solitaire_envs.games.building.table import stock_size
from solitaire_envs.jit.compiling import Record, jitable

PILE_GROUPS = 13  # of tokens. Any further piles share them
ON_NOTHING, ON_FACE_DOWN, ON_HOST, ON_HIGHER, ON_EQUAL, ON_LOWER = range(6)


@jitable
def support_of(state: Record, pile: int, under: int, card: int) -> int:
    """What a card lies on. `under` is NO_CARD for a pile's lowest face-up card."""
    if under == NO_CARD:
        return ON_FACE_DOWN if state.face_down[pile] else ON_NOTHING
    if accepts(state, under, card):
        return ON_HOST
    return ON_EQUAL + int(rank_of(under) < rank_of(card)) - int(rank_of(under) > rank_of(card))


@jitable
def is_dealing(state: Record, tokens: Record) -> bool:
    """Whether the position is the afterstate of a deal."""
    return stock_size(state) > 0 and is_deal(state, tokens.move)
