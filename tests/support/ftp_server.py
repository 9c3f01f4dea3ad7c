"""pyftpdlib in a process of its own: python ftp_server.py FOLDER PASSWORD PORT PORT PORT."""

import logging
import sys

from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler, TLS_FTPHandler
from pyftpdlib.servers import FTPServer

folder, password, *ports = sys.argv[1:]
accounts = DummyAuthorizer()
for name in ("quayline", "archivist"):
    accounts.add_user(name, password, f"{folder}/files", perm="elradfmw")


class Explicit(TLS_FTPHandler):
    certfile, keyfile = f"{folder}/certificate.pem", f"{folder}/key.pem"
    tls_control_required = tls_data_required = True


class Implicit(Explicit):
    def handle(self):
        self.secure_connection(self.ssl_context)

    def handle_ssl_established(self):
        super().handle()


class Old(FTPHandler):
    """No TLS and, like vsftpd and IIS, no MLSD."""

    proto_cmds = {k: v for k, v in FTPHandler.proto_cmds.items() if "MLS" not in k}  # noqa: RUF012


logging.basicConfig(level=logging.WARNING)
for handler, port in zip((Old, Implicit, Explicit), reversed(ports), strict=True):
    handler.authorizer, handler.auth_failed_timeout = accounts, 0.01
    server = FTPServer(("127.0.0.1", int(port)), handler)
server.serve_forever()
