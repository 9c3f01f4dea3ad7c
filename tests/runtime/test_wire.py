"""What crosses between the engine's processes arrives as it left."""

import pickle

from hypothesis import given
from hypothesis import strategies as st

from quayline.records import Records
from quayline.runtime.wire import HEADER, Kind, pack
from quayline.scripting.changes import CacheWrite, HandOver, NewMessage, Reply

CHANGES = st.one_of(*map(st.builds, (CacheWrite, HandOver, NewMessage, Reply)))


@given(st.lists(CHANGES, max_size=8))
def test_records_keep_their_order_kinds_and_values(changes):
    packed = pack(Kind.RETURN, 7, Records(changes))
    kind, call_id, arrived = pickle.loads(packed[HEADER.size :])
    assert HEADER.unpack_from(packed) == (len(packed) - HEADER.size,)
    assert (kind, call_id) == (Kind.RETURN, 7)
    assert [(type(each), each) for each in arrived] == [(type(each), each) for each in changes]
