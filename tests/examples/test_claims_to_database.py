from decimal import Decimal

import pytest

CLAIMS = [
    ("V1", "1", "1234567893", "P100", "M1001", "ALDER", "TEST", "J029", Decimal("145.50")),
    ("V2", "1", "1234567893", "P100", "M1001", "ALDER", "TEST", "M5450", 80),
    ("V3", "1", "1234567893", "P100", "M1002", "O'BIRCH", "SAPLING", "H6690", 60),
]
LINES = [
    ("V1", 1, "99213", "2026-03-10", 1, 120),
    ("V1", 2, "87880", "2026-03-10", 1, Decimal("25.50")),
    ("V2", 1, "97110", "2026-03-11", 2, 80),
    ("V3", 1, "99212", "2026-03-12", 1, 60),
]


@pytest.fixture(scope="module")
def example(example_named):
    example = example_named("claims-to-database")
    return example.deploy({"claims-folder": example.scratch / "claims"})


def load(example, database, content):
    example.drop(example.scratch / "claims", content, "claims.x12")
    claims = database.sql("SELECT * FROM claims ORDER BY claim_number, frequency")
    lines = database.sql(
        "SELECT claim_number, line_number, procedure_code, CAST(service_date AS CHAR(10)), units,"
        " claim_lines.charge FROM claim_lines LEFT JOIN claims USING (fingerprint) ORDER BY 1, 2"
    )
    return [claim[1:] for claim in claims], lines


def test_claims_and_their_lines_are_stored_once(example, database):
    example.use_database(database)
    file = example.file("claims.x12")
    assert load(example, database, file) == (CLAIMS, LINES)

    # As a crash between two of a claim's writes would leave it.
    database.sql("DELETE FROM claim_lines WHERE line_number = 2")
    correction = file.replace(b"CLM*V3*60***11:B:1", b"CLM*V3*60***11:B:7")
    repeats = file.replace(b"\n", b"\r\n") + correction + example.sample("unbalanced")
    errors = sum(example.engine.errors(example.name).values())
    assert load(example, database, repeats) == (
        [*CLAIMS, ("V3", "7", *CLAIMS[2][2:])],
        [*LINES, LINES[3]],
    )
    assert sum(example.engine.errors(example.name).values()) == errors + 1
    assert example.last_error() == ("check", "The lines add up to 59.00, which is not CLM02")
