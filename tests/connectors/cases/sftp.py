from tests.support.folder_peers import FolderDestination, FolderSource


class Drop(FolderSource):
    fixtures = ("openssh",)


class Pickup(FolderDestination):
    fixtures = ("openssh",)


PEERS = [Drop, Pickup]
