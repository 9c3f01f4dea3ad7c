from tests.support.connector_cases import TIMEOUT_SECONDS, DestinationPeer
from tests.support.mail import MailServer


class Smtp(DestinationPeer):
    def start(self):
        self.server = self.enter(MailServer())
        self.settings = {
            "type": "email",
            "port": self.via(self.server.port),
            "timeoutSeconds": TIMEOUT_SECONDS,
            "from": "engine@example.org",
            "to": ["lab@example.org"],
            "attachment": "{MSH-10}.hl7",
        }

    def arrived(self):
        return [next(mail.iter_attachments()).get_content() for mail in self.server.mails]


PEERS = [Smtp]
