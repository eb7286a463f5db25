"""Sets of position keys: open addressing in an int64 array whose length is a power of two."""

import numpy as np

from solitaire_envs.compiling import Array, driver, jitable

_FREE = 0


@jitable
def _slot_of(table: Array, entry: int) -> int:
    slot = (entry >> 1) & (len(table) - 1)
    while (table[slot] != _FREE) & (table[slot] != entry):
        slot = (slot + 1) & (len(table) - 1)
    return slot


@jitable
def was_seen(table: Array, key: int) -> bool:
    return table[_slot_of(table, key | 1)] != _FREE


@jitable
def remember(table: Array, key: int) -> bool:
    """Add a key, and tell whether it is new. The caller keeps the table from filling up."""
    slot = _slot_of(table, key | 1)
    is_new = table[slot] == _FREE
    table[slot] = key | 1
    return is_new


def table_size(keys: int) -> int:
    """A length that this many keys fill at most by half."""
    return 1 << (2 * keys - 1).bit_length()


def enlarged(tables: Array) -> Array:
    """A copy of a stack of tables, each twice as long."""
    larger = np.zeros((len(tables), 2 * tables.shape[1]), np.int64)
    _refill(tables, larger)
    return larger


@driver
def _refill(tables: Array, larger: Array) -> None:
    for row in range(len(tables)):
        for slot in range(tables.shape[1]):
            if tables[row, slot] != _FREE:
                remember(larger[row], tables[row, slot])
