"""E-mail, sent through an SMTP server."""

from quayline.connectors.base import Connector
from quayline.connectors.email.sender import EmailDestinationSettings

CONNECTOR = Connector(destination=EmailDestinationSettings)
