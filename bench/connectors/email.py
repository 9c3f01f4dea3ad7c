"""Each message as an attachment, to aiosmtpd."""

from email.mime.application import MIMEApplication
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText

from aiosmtplib import SMTP

from bench.connectors.cases import Job, Out
from tests.support.mail import MailServer


class Smtp(Out):
    def start(self) -> None:
        self.server = self.enter(MailServer())
        addresses = {"from": "engine@example.org", "to": ["lab@example.org"]}
        self.settings = {"type": "email", "port": self.server.port, "attachment": "a", **addresses}

    def arrived(self) -> int:
        return len(self.server.envelopes)

    @staticmethod
    async def bare(job: Job) -> None:
        async with SMTP(hostname="127.0.0.1", port=job.settings["port"]) as client:
            for message in job.store.queued():
                mail = MIMEMultipart(_subparts=[MIMEText(""), MIMEApplication(message)])
                mail["From"], mail["To"] = job.settings["from"], job.settings["to"][0]
                mail["Subject"] = "Message"
                await client.send_message(mail)


CASES = [Smtp]
