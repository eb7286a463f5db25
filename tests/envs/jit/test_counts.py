"""Each vector operation on counts does what its Python version says."""

import numpy as np
import pytest

from solitaire_envs.jit.compiling import driver, record_type
from solitaire_envs.jit.counts import add_to_each, items_above, sum_of_products, sum_over, surplus


def apply_all(pairs, sets, results):
    for i in range(len(pairs)):
        counts, others = pairs[i].counts, pairs[i].others
        results[i, 0] = items_above(counts, 3)
        results[i, 1] = sum_over(counts, sets[i])
        results[i, 2] = sum_of_products(counts, others, sets[i])
        results[i, 3] = surplus(counts, others, sets[i])
        add_to_each(others, sets[i], 5)


@pytest.mark.parametrize("length", [16, 64])
def test_the_compiled_operations_are_the_plain_ones(length):
    rng = np.random.default_rng(0)
    pairs = np.zeros(50, record_type(counts=(np.int8, length), others=(np.int8, length)))
    pairs["counts"], pairs["others"] = rng.integers(0, 30, (2, 50, length))
    sets = rng.integers(-(2**63), 2**63 - 1, 50)
    compiled_pairs = pairs.copy()
    plain, compiled = np.zeros((2, 50, 4), np.int64)
    apply_all(pairs, sets, plain)
    driver(apply_all)(compiled_pairs, sets, compiled)
    assert (plain == compiled).all() and (pairs == compiled_pairs).all() and plain.any(axis=0).all()
