"""What the page may ask, and the moves that it may make in any game."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from solitaire_agents.watching.serving.gestures import action_of_gesture
from solitaire_agents.watching.serving.sitting import Sitting
from solitaire_agents.watching.typed_moves import read_move
from solitaire_envs.core.errors import InputError

_Word = Annotated[str, Field(max_length=100)]
_Count = Annotated[int, Field(ge=0, le=10**6)]


class Request(BaseModel):
    """The fields of all commands. A game or an agent is looked up among those on offer, and never loaded."""

    model_config = ConfigDict(extra="forbid", strict=True)

    game: _Word | None = None
    agent: _Word | None = None
    deal: _Word | None = None
    name: _Word = ""
    moves: _Count | None = None
    """How many the page has seen made. Another tab may have made more."""
    to: _Count = 0
    text: _Word | None = None
    """A typed move, in place of a gesture."""
    source: _Word = ""
    count: Annotated[_Count, Field(ge=1)] = 1
    target: _Word | None = None


def make_move(sitting: Sitting, request: Request) -> None:
    """A typed one, or a gesture."""
    if request.moves not in (None, len(sitting.moves)):
        raise InputError("This game has moved on in another window. Load the page again.")
    sitting.require_in_play()
    if request.text is not None:
        sitting.play(read_move(sitting.board.batch(), request.text))
    else:
        sitting.play(action_of_gesture(sitting.board, request.source, request.count, request.target))
