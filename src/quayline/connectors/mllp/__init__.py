"""MLLP, the framing that carries HL7 over TCP."""

from quayline.connectors.base import Connector
from quayline.connectors.mllp.listener import MllpSourceSettings
from quayline.connectors.mllp.sender import MllpDestinationSettings

CONNECTOR = Connector(source=MllpSourceSettings, destination=MllpDestinationSettings)
