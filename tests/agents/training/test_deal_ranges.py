"""The sets of deals that runs remember."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from solitaire_agents.policies.description import as_ranges
from solitaire_agents.support.deal_ranges import are_among, union

lists_of_deals = st.lists(st.lists(st.integers(0, 40), min_size=1), min_size=1, max_size=3)


@given(lists_of_deals)
@settings(derandomize=True, deadline=None)
def test_ranges_agree_with_sets(lists):
    every_deal = sorted(set().union(*lists))
    joined = union(None, *(as_ranges(np.array(deals)) for deals in lists))
    assert joined == as_ranges(np.array(every_deal))
    assert np.flatnonzero(are_among(np.arange(50), joined)).tolist() == every_deal


def test_a_set_may_hold_every_deal_or_none():
    assert union("0-4294967294", "7, 4294967295") == "0-4294967295"
    assert are_among(np.array([2**32 - 1]), "0-4294967295").all()
    assert union(None, None) is None and not are_among(np.array([1]), None).any()
