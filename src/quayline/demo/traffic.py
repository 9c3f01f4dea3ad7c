"""Invents HL7 messages. Its patients are named after trees, so that none looks real."""

import random
import time

_TREES = ("Alder", "Birch", "Cedar", "Hawthorn", "Juniper", "Larch", "Rowan", "Sycamore")
_KINDS = ("SIU^S12", "ADT^A01", "ORU^R01", "ADT^A08", "ORU^R01", "ADT^A03")


def invent_message(number: int, chance: random.Random) -> bytes:
    kind = _KINDS[number % len(_KINDS)]
    # Some admissions lack a birth date, so that the demo has an error to look into from the start.
    born = "" if number % 30 == 3 else f"{chance.randrange(1940, 2020)}0101"
    segments = [
        f"MSH|^~\\&|DEMO|NORTH|QUAYLINE|MAIN|{time.strftime('%Y%m%d%H%M%S')}||{kind}|{number}|T|2.5.1",
        f"PID|1||T{chance.randrange(10_000)}^^^NORTH^MR||{chance.choice(_TREES)}^Test||{born}|U",
        f"PV1|1|I|W{chance.randrange(1, 5)}",
    ]
    if kind.startswith("ORU"):
        segments += [
            "OBR|1|||VITALS",
            f"OBX|1|NM|8867-4^Heart rate^LN||{chance.randrange(50, 120)}|/min",
        ]
    return "".join(f"{segment}\r" for segment in segments).encode()
