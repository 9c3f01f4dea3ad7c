"""A database connection: its rows become messages, and messages become statements."""

from quayline.connectors.base import Connector
from quayline.connectors.database.settings import DatabaseSourceSettings
from quayline.connectors.database.writer import DatabaseDestinationSettings

CONNECTOR = Connector(source=DatabaseSourceSettings, destination=DatabaseDestinationSettings)
