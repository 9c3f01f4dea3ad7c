"""The engine's start-up options. A test holds them equal to those of `quayline serve`."""

from typing import NamedTuple


class StartUpOption(NamedTuple):
    option: str
    title: str
    description: str
    example: str


OPTIONS = (
    StartUpOption(
        "--host",
        "HTTP address",
        "The address to serve HTTP on. By default 127.0.0.1. Any but loopback needs --public-url.",
        "quayline serve --host ::1",
    ),
    StartUpOption(
        "--port",
        "HTTP port",
        "For HTTP. With 0, any free port. By default 8480.",
        "quayline serve --port 8481",
    ),
    StartUpOption(
        "--public-url",
        "Address behind a proxy",
        "The https address of the TLS proxy in front of it.",
        "quayline serve --host 0.0.0.0 --public-url https://quayline.example.org",
    ),
    StartUpOption(
        "--data",
        "Data folder",
        "The data folder. Also QUAYLINE_DATA.",
        "quayline serve --data /var/lib/quayline",
    ),
    StartUpOption(
        "QUAYLINE_DATA",
        "Data folder, from the environment",
        "An environment variable: the data folder, unless --data names one.",
        "QUAYLINE_DATA=/var/lib/quayline quayline serve",
    ),
    StartUpOption(
        "--database",
        "PostgreSQL database",
        "Keep everything in PostgreSQL: postgresql://USER@HOST/NAME. Also QUAYLINE_DATABASE,"
        " which keeps a password out of the list of processes.",
        "quayline serve --database postgresql://quayline@db.example.org/quayline",
    ),
    StartUpOption(
        "QUAYLINE_DATABASE",
        "PostgreSQL database, from the environment",
        "An environment variable: the database's URL, unless --database gives one.",
        'QUAYLINE_DATABASE="$(cat /run/secrets/quayline-database)" quayline serve',
    ),
    StartUpOption(
        "--name",
        "Name of a node",
        "This node's name. By default its host name and port.",
        "quayline serve --name east",
    ),
    StartUpOption(
        "--listen-on",
        "Address of a node's listeners",
        "Where channels listen here, in place of their host.",
        "quayline serve --listen-on 10.0.0.11",
    ),
    StartUpOption(
        "--lease-seconds",
        "Lease of a node",
        "How long it may be silent before other nodes take over. By default 5.",
        "quayline serve --lease-seconds 8",
    ),
    StartUpOption(
        "QUAYLINE_KEY",
        "Key for secrets",
        "An environment variable: the key that encrypts passwords, as 32 bytes in URL-safe Base64."
        " Without it, a key file is made in the data folder.",
        'QUAYLINE_KEY="$(cat /run/secrets/quayline-key)" quayline serve',
    ),
    StartUpOption(
        "TZ",
        "Time zone",
        "An environment variable: the time zone of schedules and dates. By default the machine's.",
        "TZ=America/Chicago quayline serve",
    ),
)
