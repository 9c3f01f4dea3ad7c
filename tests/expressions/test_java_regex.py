import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.errors import ExpressionError, LimitError
from quayline.expressions.java_regex import RegexTimeoutError, compile_regex
from tests.expressions.oracle.record import recorded

CASES = recorded("regex")
SYNTAX = [*r"ab()[]{}^$.|?*+-&,12\ #", r"\Q", r"\E", "(?x)", "(?i)", "(?<=", "&&", r"\p{L}"]


@pytest.mark.parametrize(("pattern", "text", "answer"), [case for case in CASES if case[-1]])
def test_matches_are_javas(pattern, text, answer):
    compiled = compile_regex(pattern)
    whole, *finds = answer
    assert bool(compiled.fullmatch(text)) == whole
    assert [[each.start(), each[0], *each.groups()] for each in compiled.finditer(text)] == finds
    first = compiled.search(text)
    assert ([[first.start(), first[0], *first.groups()]] if first else []) == finds[:1]


@pytest.mark.parametrize("pattern", [case[0] for case in CASES if not case[-1]])
def test_what_java_refuses_is_refused(pattern):
    with pytest.raises(ExpressionError) as refusal:
        compile_regex(pattern)
    assert refusal.value.place.startswith("column ")
    assert refusal.value.remedy
    assert refusal.value.data == pattern


def test_groups_keep_their_names():
    match = compile_regex(r"(?<family>\w+)\^(\w+)").search("Smith^Jo")
    assert (match["family"], match[1], match[2]) == ("Smith", "Smith", "Jo")


def test_an_error_counts_columns_through_quoted_text_and_does_not_quote_it():
    with pytest.raises(ExpressionError) as refusal:
        compile_regex(r"\QSmith\E\p{Smith}")
    assert refusal.value.place == "column 10"
    assert "Smith" not in str(refusal.value)


@pytest.mark.parametrize("method", ["search", "fullmatch", "finditer"])
@pytest.mark.parametrize("timeout", [0.02, 0, -1])
def test_a_match_stops_at_its_time_limit(method, timeout):
    with pytest.raises(RegexTimeoutError):
        list(getattr(compile_regex("(a|aa)+$"), method)("a" * 100 + "b", timeout=timeout))


def test_one_time_limit_covers_all_the_matches_of_a_text():
    with pytest.raises(RegexTimeoutError):
        list(compile_regex("(a|aa)+$|b").finditer(("a" * 12 + "b") * 20_000, timeout=0.05))


@pytest.mark.parametrize(
    "pattern",
    [
        "a" * 10_001,
        "(" * 41 + ")" * 41,
        "[" * 41 + "a" + "]" * 41,
        "a{2000000000}",
        "((a{100}){100}){100}",
        "(" * 30 + "a" + ")+" * 30,
        "(){20000}",
        "(?=a{200}){200}",
        "a{20000}" * 2,
        "$" * 9000,
    ],
    ids=lambda pattern: pattern[:20],
)
def test_a_pattern_that_would_be_costly_to_compile_is_refused(pattern):
    with pytest.raises(LimitError):
        compile_regex(pattern)


@pytest.mark.parametrize("pattern", ["a", "a{5000}"])
def test_compiling_is_cached(pattern):
    assert compile_regex(pattern) is compile_regex(pattern)


@given(st.text().filter(lambda text: r"\E" not in text), st.sampled_from(["", "(?x)", "(?iu)"]))
def test_quoted_text_matches_itself(text, flags):
    assert compile_regex(rf"{flags}\Q{text}\E").fullmatch(text)


@given(st.sets(st.characters(), min_size=1), st.characters())
def test_a_class_holds_its_members_and_its_negation_the_rest(members, other):
    spelt = "".join(rf"\x{{{ord(member):x}}}" for member in sorted(members))
    for character in (*members, other):
        assert bool(compile_regex(f"[{spelt}]").search(character)) == (character in members)
        assert bool(compile_regex(f"[^{spelt}]").search(character)) != (character in members)


@given(st.lists(st.sampled_from(SYNTAX)).map("".join))
def test_any_pattern_matches_or_is_refused_at_one_of_its_columns(pattern):
    column = 1
    try:
        compile_regex(pattern).search("ab-12")
    except ExpressionError as refusal:
        column = int(refusal.place.removeprefix("column "))
    assert 1 <= column <= len(pattern) + 1
