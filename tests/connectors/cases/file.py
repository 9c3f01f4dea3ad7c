from tests.support.folder_peers import FolderDestination, FolderSource


class _Mount:
    """It dies as a share does that is unmounted: the path leads nowhere."""

    fixtures = ("local_files",)
    can_hang = False  # test_files_writing.py hangs a step
    stages_when_down = ("folder",)

    def start(self):
        super().start()
        self.settings["path"] = str(self.folder / "mount")
        self.revive()

    def kill(self):
        (self.folder / "mount").unlink()

    def revive(self):
        (self.folder / "mount").symlink_to(self.served)


class Drop(_Mount, FolderSource):
    pass


class Pickup(_Mount, FolderDestination):
    pass


PEERS = [Drop, Pickup]
