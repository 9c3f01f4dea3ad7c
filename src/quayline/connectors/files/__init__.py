"""Files in a folder, as a source and as a destination: here, or by FTP, SFTP or SMB."""

from quayline.connectors.base import Connector
from quayline.connectors.files import servers, settings

FILE = Connector(source=settings.FileSourceSettings, destination=settings.FileDestinationSettings)
FTP = Connector(source=servers.FtpSourceSettings, destination=servers.FtpDestinationSettings)
SFTP = Connector(source=servers.SftpSourceSettings, destination=servers.SftpDestinationSettings)
SHARE = Connector(source=servers.ShareSourceSettings, destination=servers.ShareDestinationSettings)
