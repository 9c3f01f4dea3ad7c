"""Files in a folder, as a source and as a destination."""

from quayline.connectors.base import Connector
from quayline.connectors.files.poller import FileSourceSettings
from quayline.connectors.files.writer import FileDestinationSettings

CONNECTOR = Connector(source=FileSourceSettings, destination=FileDestinationSettings)
