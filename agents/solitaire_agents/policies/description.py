"""`agent.json`, which describes stored weights. People edit it, so every field that we use is checked."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, StrictBool, StrictInt

from solitaire_agents.migrations.agents import current_agent
from solitaire_agents.support.stored import checked, fields_of, read_json
from solitaire_envs.core.deals import describe_deals
from solitaire_envs.core.errors import InputError
from solitaire_envs.jit.compiling import Array

DESCRIPTION, WEIGHTS = "agent.json", "weights.safetensors"

Ranges = Annotated[str, Field(pattern=r"^[0-9]{1,10}(-[0-9]{1,10})?(, ?[0-9]{1,10}(-[0-9]{1,10})?)*$")]
StoredGame = str | dict[str, Any]
Rate = Annotated[float, Field(strict=True, ge=0, le=1)]


class _Recipe(BaseModel):
    game: StoredGame | list[StoredGame]
    algorithm: Literal["ppo", "afterstate", "evolution"]
    options: dict[str, Any]
    seed: StrictInt
    validation_deals: str
    encoding: str = "cards"
    mask_repeats: StrictBool = False
    network: str | None = None


class _Learned(BaseModel):
    game: StoredGame
    options: dict[str, Any] | None


class _History(BaseModel):
    stages: list[list[_Learned]]
    is_whole: StrictBool


class _Description(BaseModel):
    recipe: _Recipe
    fingerprint: str
    earlier: _History | None = None
    deals: Ranges | None = None
    validation_deals: Ranges | None = None
    curve: list[tuple[StrictInt, Rate]]
    curve_games: list[str] = []
    heuristic_win_rate: Rate | None = None


def as_ranges(deals: Array) -> str:
    """With a space after each comma, as a person would write the list."""
    return describe_deals(deals).replace(", ", ",").replace(",", ", ")


def read_description(folder: Path) -> dict[str, Any]:
    if not (folder / DESCRIPTION).is_file():
        raise InputError(f"{folder} is not a run folder with trained weights: it has no {DESCRIPTION}.")
    description = read_json(folder / DESCRIPTION)
    checked(_Description, description, folder / DESCRIPTION)
    with fields_of(folder / DESCRIPTION):
        return current_agent(description)
