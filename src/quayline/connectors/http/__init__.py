"""HTTP: a listener for REST and SOAP calls, and calls to a web service connection."""

from quayline.connectors.base import Connector
from quayline.connectors.http.sender import HttpDestinationSettings
from quayline.connectors.http.settings import HttpSourceSettings

CONNECTOR = Connector(source=HttpSourceSettings, destination=HttpDestinationSettings)
