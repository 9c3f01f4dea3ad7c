from tests.support.folder_peers import FolderDestination, FolderSource


class Drop(FolderSource):
    fixtures = ("ftp_server",)
    bytes_on_wire = 400


class Pickup(FolderDestination):
    fixtures = ("ftp_server",)
    bytes_on_wire = 400


PEERS = [Drop, Pickup]
