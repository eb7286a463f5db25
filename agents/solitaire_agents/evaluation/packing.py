"""Each deal's outcome inside a JSON result: a column is little-endian bytes, deflated, in base64."""

import base64
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from solitaire_agents.playing.outcomes import FIELDS, OPTIONAL_FIELDS, OUTCOME, Played
from solitaire_envs.core.errors import InputError
from solitaire_envs.jit.compiling import Array

_LETTER = np.dtype("S1")


def pack_outcomes(played: Played) -> dict[str, str]:
    return {name: _pack(column, _stored_type(name)) for name, column in played.columns().items()}


def unpack_outcomes(columns: Mapping[str, str], games: int) -> Played:
    if missing := [name for name in FIELDS if name not in columns and name not in OPTIONAL_FIELDS]:
        raise InputError(f"Its outcomes lack the field {missing[0]}.")
    return Played.of_columns(
        {name: _unpack(columns[name], _stored_type(name), games) for name in FIELDS if name in columns}
    )


def _stored_type(name: str) -> np.dtype[Any]:
    return np.dtype("u1") if OUTCOME[name] == np.bool_ else OUTCOME[name].newbyteorder("<")


def pack_verdicts(letters: Array) -> str:
    return _pack(letters, _LETTER)


def unpack_verdicts(text: str, games: int) -> Array:
    return np.strings.decode(_unpack(text, _LETTER, games), "latin-1").astype("U1")


def _pack(values: Array, kind: np.dtype[Any]) -> str:
    return base64.b64encode(zlib.compress(values.astype(kind).tobytes(), level=1)).decode()


def _unpack(text: str, kind: np.dtype[Any], count: int) -> Array:
    size = count * kind.itemsize
    inflater = zlib.decompressobj()
    try:
        content = inflater.decompress(base64.b64decode(text), size + 1)
    except (zlib.error, ValueError) as error:
        raise InputError(f"Its outcomes cannot be unpacked ({error}).") from error
    if len(content) != size or not inflater.eof:
        raise InputError(f"It does not hold an outcome for each of its {count:,} deals.")
    return np.frombuffer(content, kind)
