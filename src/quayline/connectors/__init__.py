"""One module for each transport: its typed settings, its source and its destination."""

from quayline.connectors.base import Connector, DestinationSettings, SourceSettings
from quayline.plugins import Registry

CONNECTORS: Registry[Connector] = Registry(
    "connector",
    {
        "mllp": "quayline.connectors.mllp:CONNECTOR",
        "tcp": "quayline.connectors.tcp:CONNECTOR",
        "astm": "quayline.connectors.astm:CONNECTOR",
        "file": "quayline.connectors.files:FILE",
        "ftp": "quayline.connectors.files:FTP",
        "sftp": "quayline.connectors.files:SFTP",
        "share": "quayline.connectors.files:SHARE",
        "channel": "quayline.connectors.channel:CONNECTOR",
        "script": "quayline.connectors.script:CONNECTOR",
        "http": "quayline.connectors.http:CONNECTOR",
        "database": "quayline.connectors.database:CONNECTOR",
        "dicom": "quayline.connectors.dicom:CONNECTOR",
        "email": "quayline.connectors.email:CONNECTOR",
        "discard": "quayline.connectors.discard:CONNECTOR",
    },
)


def source_settings() -> list[type[SourceSettings]]:
    return [settings for name in CONNECTORS.names() if (settings := CONNECTORS[name].source)]


def destination_settings() -> list[type[DestinationSettings]]:
    return [settings for name in CONNECTORS.names() if (settings := CONNECTORS[name].destination)]
