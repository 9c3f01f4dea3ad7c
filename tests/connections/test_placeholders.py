import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.connections.base import Query
from quayline.connections.database.placeholders import from_script
from quayline.errors import InvalidError

INERT = [
    "'? :a'",
    "'it''s ? :a'",
    "'C:\\'",
    "E'it\\'s ? :a'",
    '"? :a"',
    "`? :a`",
    "-- ? :a '\n",
    "/* ? :a ' */",
    "$$ ? :a ' $$",
    "$f$ $$ ? :a $f$",
    "x::a",
    "x[b:a]",
    "@a := 1",
    "100 % 7",
]


@given(st.lists(st.lists(st.sampled_from(INERT)).map(" ".join), min_size=2))
def test_only_placeholders_outside_quotes_comments_and_casts_count(texts):
    pieces, count = tuple(f" {text} " for text in texts), len(texts) - 1
    values = tuple(range(count))
    assert from_script("?".join(pieces), list(values)) == Query(pieces, values)
    assert from_script(":a".join(pieces), {"a": 7}) == Query(pieces, (7,) * count)


def test_names_fill_in_the_order_of_the_sql():
    query = from_script("a=:b::int,(:a)", {"a": 1, "b": None, "spare": 3})
    assert query == Query(("a=", "::int,(", ")"), (None, 1))


@pytest.mark.parametrize(
    ("sql", "parameters", "words"),
    [
        ("a = ? AND b = ?", [1], "2 ? placeholders, but 1 values"),
        ("a = '?'", [1], "0 ? placeholders, but 1 values"),
        ("a = ?", None, "1 ? placeholders, but 0 values"),
        ("a = :mrn", {"id": 1}, "a placeholder has no parameter (':mrn')"),
        ("a = :mrn", [1], "give an object"),
        ("a = ?", {"mrn": 1}, "give a list"),
        ("a = ?", "x", "neither a list nor an object"),
    ],
)
def test_a_wrong_count_or_name_is_explained(sql, parameters, words):
    with pytest.raises(InvalidError) as caught:
        from_script(sql, parameters)
    assert words in caught.value.describe(with_data=True)
