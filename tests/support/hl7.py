"""Invented HL7 for tests, and a reading of line endings that shares nothing with ours."""

import re

ENVELOPE = (b"FHS", b"BHS", b"BTS", b"FTS")


def admission(control_id, family="Okafor", kind="ADT^A01", patient="7"):
    return (
        f"MSH|^~\\&|REG|NORTH|ENGINE|MAIN|20260314101500||{kind}|{control_id}|P|2.5.1\r"
        f"PID|1||{patient}^^^NORTH^MR||{family}^Robin\r"
        "OBX|1|NM|8867-4||72\r"
    ).encode()


def control_id_of(message):
    return message.split(b"|")[9].decode()


def segments_of(data):
    bare = data.removeprefix(b"\xef\xbb\xbf").replace(b"\x0b", b"").replace(b"\x1c", b"")
    return [line for line in re.split(b"[\r\n]", bare) if line.strip()]
