from tests.support.folder_peers import FolderDestination, FolderSource


class Drop(FolderSource):
    fixtures = ("samba",)


class Pickup(FolderDestination):
    fixtures = ("samba",)


PEERS = [Drop, Pickup]
