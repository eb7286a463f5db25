"""Compiled vectors agree with the NumPy arrays that stand for them in Python."""

import numpy as np
import pytest

from solitaire_envs.jit.compiling import driver, record_type, records
from solitaire_envs.jit.vectors import (
    bytes_of,
    least,
    nonzero,
    sizes,
    total,
    union,
    unions_of_others,
    unions_onward,
    vector_of,
)


def work_out(given, number):
    sets = vector_of(given[0].sets, given[0].small)
    small = vector_of(given[0].small, given[0].small)
    return (
        total(sizes(unions_of_others(sets)) * small),
        total(sizes(unions_onward(sets)) * small),
        union(1 << small & ~sets | number),
        least(small * 3 >> 1),
        nonzero(sets & number),
        nonzero(small == 2) + nonzero(small != 3) + nonzero(small > 4) + nonzero(small >= 5) + nonzero(small <= 6),
        union(unions_onward(1 << bytes_of(number & 0x1F1F1F1F1F1F1F1F)) * bytes_of(number)),
    )


@pytest.mark.parametrize("length", [8, 24])
def test_every_operation(length):
    compiled = driver(work_out)
    rng = np.random.default_rng(length)
    given = records(1, record_type(sets=(np.int64, length), small=(np.int8, length)))
    for _ in range(50):
        given["sets"] = 1 << rng.integers(56, size=length) | 1 << rng.integers(56, size=length)
        given["small"] = rng.integers(1, 9, size=length)
        number = int(rng.integers(2**62))
        assert compiled(given, number) == work_out(given, number)
