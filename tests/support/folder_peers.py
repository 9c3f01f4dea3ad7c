"""The contract's peers for the four file connectors."""

from tests.support.connector_cases import (
    POLL_SECONDS,
    TIMEOUT_SECONDS,
    DestinationPeer,
    SourcePeer,
)


class _Folder:
    """The first of `fixtures` is the server."""

    def open_folder(self, **settings):
        self.server = getattr(self, self.fixtures[0])
        self.served = self.server.new_folder()
        path = self.server.path_of(self.served)
        self.settings = self.server.settings | {"path": path, "timeoutSeconds": TIMEOUT_SECONDS}
        self.settings |= settings
        if "port" in self.settings:
            self.settings["port"] = self.via(self.server.port)


class FolderSource(_Folder, SourcePeer):
    def start(self):
        self.open_folder(pollSeconds=POLL_SECONDS, settleSeconds=0.1)

    def offer(self, number):
        self.server.put(self.served / f"{number}.hl7", self.message(number))


class FolderDestination(_Folder, DestinationPeer):
    def start(self):
        self.open_folder()

    def arrived(self):
        files = [each for each in self.served.iterdir() if not each.name.startswith(".")]
        files.sort(key=lambda each: (each.stat().st_mtime_ns, len(each.stem), each.stem))
        return [each.read_bytes() for each in files]
