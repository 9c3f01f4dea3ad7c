"""Which node each channel goes to."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from quayline.runtime.cluster.placement import balanced


@given(
    st.dictionaries(st.text(max_size=2), st.none() | st.integers(1, 6), max_size=30),
    st.lists(st.integers(1, 6), min_size=1, unique=True),
)
def test_channels_are_spread_evenly_with_the_fewest_moves(homes, nodes):
    placed = balanced(homes, nodes)
    shares = [list(placed.values()).count(node) for node in nodes]
    assert (placed.keys(), sum(shares)) == (homes.keys(), len(homes))
    assert max(shares) - min(shares) <= 1

    had = Counter(homes.values())
    most_kept = sum(map(min, sorted(had[node] for node in nodes), sorted(shares)))
    assert sum(placed[name] == home for name, home in homes.items()) == most_kept
