"""DICOM's storage and verification services: C-STORE and C-ECHO."""

from quayline.connectors.base import Connector
from quayline.connectors.dicom.settings import DicomDestinationSettings, DicomSourceSettings

CONNECTOR = Connector(source=DicomSourceSettings, destination=DicomDestinationSettings)
