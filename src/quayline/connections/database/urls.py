"""Reads a database's URL. Drivers get its parts, never the URL, so no option can reach them."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, urlsplit

from quayline.errors import InvalidError, suggest


@dataclass(frozen=True)
class Product:
    title: str
    driver: str
    """Its module in `drivers`."""
    port: int = 0


PRODUCTS = {
    "postgresql": Product("PostgreSQL", "postgresql", 5432),
    "postgres": Product("PostgreSQL", "postgresql", 5432),
    "mysql": Product("MySQL", "mysql", 3306),
    "mariadb": Product("MariaDB", "mysql", 3306),
    "mssql": Product("SQL Server", "mssql", 1433),
    "oracle": Product("Oracle", "oracle", 1521),
    "sqlite": Product("SQLite", "sqlite"),
}
_JDBC_FORMS = {
    "sqlserver": "mssql://HOST:1433/DATABASE",
    "jtds": "mssql://HOST:1433/DATABASE",
    "oracle:thin": "oracle://HOST:1521/SERVICE",
}
_TLS_OPTIONS = {
    "sslmode=disable": False,
    "sslmode=disabled": False,
    "ssl=false": False,
    "usessl=false": False,
    "sslmode=require": True,
    "sslmode=required": True,
    "sslmode=verify-ca": True,
    "sslmode=verify-full": True,
    "ssl=true": True,
    "usessl=true": True,
}


@dataclass(frozen=True)
class Location:
    product: Product
    database: str
    """Its name, or the path of an SQLite file."""
    host: str = ""
    port: int = 0
    tls: bool | None = None
    """None if the URL does not say."""


def locate(url: str) -> Location:
    """No error quotes the URL, which may hold a password."""
    url = re.sub(r"(?i)^jdbc:", "", url.strip())
    for start, form in _JDBC_FORMS.items():
        if url.lower().startswith(start):
            raise InvalidError("this form of URL is for Java's driver", remedy=f"write {form}")
    scheme, _, rest = url.partition(":")
    product = PRODUCTS.get(scheme.lower())
    if product is None:
        remedy = suggest(scheme.partition("+")[0], PRODUCTS)
        raise InvalidError("the URL does not start with a known database", remedy=remedy)
    if not unquote(url).isprintable():
        raise InvalidError("the URL holds a control character", remedy="remove it")
    return _server(product, url) if product.port else _file(product, rest)


def _file(product: Product, rest: str) -> Location:
    path = re.fullmatch(r"(?://)?/*([^?]*[^?/])", rest)
    if not path or not re.match(r"///|/[^/]", rest) or path[1] == ":memory:":
        remedy = "write sqlite:///FOLDER/FILE, with the file's full path and no options"
        raise InvalidError("this is not the URL of an SQLite file", remedy=remedy)
    return Location(product, "/" + unquote(path[1]))


def _server(product: Product, url: str) -> Location:
    if re.search(r"(?i)@|[?&;](?:password|passwd|pwd|user|username)=", url):
        remedy = "give them as username and password, where the password is kept secret"
        raise InvalidError("the URL cannot hold a user name or password", remedy=remedy)
    malformed = InvalidError(
        "the URL is malformed", remedy=f"write {product.driver}://HOST:{product.port}/DATABASE"
    )
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port or product.port
        host.encode("idna")
    except ValueError:
        raise malformed from None
    database = unquote(parts.path.strip("/"))
    if parts.fragment or not re.fullmatch(r"[\w.:-]+", host) or re.search(r"[/;=()]", database):
        raise malformed
    tls = None
    for name, value in parse_qsl(parts.query, keep_blank_values=True):
        tls = _TLS_OPTIONS.get(f"{name}={value}".lower())
        if tls is None:
            remedy = "keep only sslmode=disable or sslmode=verify-full; certificates go in tls"
            raise InvalidError("the URL has an option that is not allowed", remedy=remedy)
    return Location(product, database, host, port, tls)
