"""Tells a database that is away from one that refuses, in words that never quote it."""

from quayline.connections.base import AwayError, RefusedError, Stage, away
from quayline.connections.sql_states import listed_state

Words = tuple[str, str]

WRONG_PASSWORD = "the database refused the user name or password", "check username and password"
NO_DATABASE = "the database does not exist, or is closed to this user", "check its name in url"
TOO_MANY = "the database has too many connections", "close some, or raise its limit"
SHUTTING_DOWN = "the database is starting or shutting down", "wait for it to return"
DEADLOCK = "the database undid the transaction to end a conflict", "let it be tried again"
LOCKED = "another transaction holds a lock for too long", "find and end that transaction"
TOO_SLOW = "timed out waiting for the answer", "speed the query up, or raise timeoutSeconds"
READ_ONLY = "the database is read-only", "point url at the primary, or allow writing"
EXHAUSTED = "the database is short of disk or memory", "free some"
BROKEN = "the database cannot serve now", "see its own log"
NO_SIGN_IN = "the database did not let us sign in", "check url and username, and see its own log"

# Each by SQLSTATE, or by its class: the first two characters.
_OUTAGES: dict[str, Words | None] = {
    "08": BROKEN,
    "08P01": None,  # PostgreSQL's answer to a wrong count of parameters
    "25006": READ_ONLY,
    "28": WRONG_PASSWORD,
    "3D": NO_DATABASE,
    "40": DEADLOCK,
    "40002": None,  # a constraint, checked at the commit
    "53": EXHAUSTED,
    "53300": TOO_MANY,
    "55P03": LOCKED,
    "57": SHUTTING_DOWN,
    "57014": TOO_SLOW,
    "58": BROKEN,
    "HYT00": TOO_SLOW,
    "HYT01": TOO_SLOW,
}
_REFUSALS = {
    "22": ("a value does not fit", "check its type, length and characters"),
    "23": ("a constraint forbids it", "check for a duplicate key or a missing value"),
    "42": ("the SQL is wrong or not allowed", "check its syntax and names, and the user's rights"),
}


def by_state(state: str, text: str, stage: Stage) -> AwayError | RefusedError:
    if outage := _OUTAGES.get(state, _OUTAGES.get(state[:2])):
        return away(stage, *outage)
    return refusal(state, text)


def refusal(state: str, text: str = "") -> RefusedError:
    why, remedy = _REFUSALS.get(state[:2], ("it failed", "read the database's own words"))
    shown = f" (SQLSTATE {listed_state(state)})" if state[:2] in _REFUSALS else ""
    error = RefusedError(f"the database refused the query: {why}{shown}", remedy=remedy)
    error.sql_state, error.text = state, text
    return error


def no_tls() -> AwayError:
    remedy = "turn TLS on there, or end url with ?sslmode=disable to send in the clear"
    return away("tls", "the database does not offer TLS", remedy)
