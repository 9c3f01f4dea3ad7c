"""Short ways to write variables, connections and published functions, each with a new id."""

from itertools import count

_NUMBERS = count(1)


def _object(kind, prefix, **keys):
    return {"kind": kind, "id": f"{prefix}-{next(_NUMBERS)}", **keys}


def text(value, **keys):
    return _object("variable", "text", type="text", value=value, **keys)


def password(value, **keys):
    return _object("variable", "password", type="password", value=value, **keys)


def table(columns, rows, **keys):
    return _object("variable", "table", type="table", columns=columns, rows=rows, **keys)


def database(server, **keys):
    return _object("connection", "database", type="database", **server.settings | keys)


def service(url, **keys):
    return _object("connection", "service", type="webService", url=url, **keys)


def published(script, **keys):
    return _object("function", "functions", script=script, **keys)


def tag(variable, indicator="v"):
    return f"{{{indicator}:{variable['id']}}}"
