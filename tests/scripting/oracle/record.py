"""Remakes string-utils.jsonl. It needs Java 17 and Debian's libcommons-lang3-java.

python -m tests.scripting.oracle.record

Each line is a function's name, then its cases: the arguments, and the answer, {} for a refusal.
"""

import json
import random
import subprocess
from pathlib import Path
from urllib.parse import quote

from quayline.scripting.api import FUNCTIONS

HERE = Path(__file__).parent
DATA = HERE / "string-utils.jsonl"
TEXTS = [
    *(None, "", " ", "a", "ab", "-a-b--ab-", " a\t\n b ", "AB", "aaa", "007", "1.5", "\x01a\x1f"),
    *("\xa0", "a\xa0 b\u2003", "\x85", "ßé", "SSÉ", "İı", "ǆa", "٣²", "a𠮷b", "-", "]^\\"),
]
NUMBERS = [-20, -2, -1, 0, 1, 2, 3, 4, 5, 8, 20]


def recorded():
    with DATA.open(encoding="ascii") as lines:
        return {name: cases for name, *cases in map(json.loads, lines)}


def cases_for(function, each_text):
    chance = random.Random(function.name)

    def value(parameter, text):
        if parameter.type.key == "integer":
            return chance.choice(NUMBERS)
        if parameter.is_rest or parameter.type.key == "strings":
            return chance.sample([*TEXTS[:8], text], chance.randrange(3))
        start = chance.randrange(len(text or "") + 1)
        related = [(text or "")[start : start + chance.randint(1, 2)], text and text.swapcase()]
        return chance.choice([*related, *related, None, "", text, chance.choice(TEXTS)])

    least = sum(not each.optional for each in function.parameters)
    least += function.name in ("stripStart", "stripEnd")  # Java has no shorter form of these
    for text in TEXTS * (each_text if len(function.parameters) > 1 else 1):
        count = chance.randint(least, len(function.parameters))
        case = [value(each, text) for each in function.parameters[:count]]
        if function.name == "substringBetween" and case[2:] == [None]:
            case.pop()  # in a script, null is the same as leaving it out
        yield case if function.name == "join" else [text, *case[1:]]


def for_java(value):
    if isinstance(value, list):
        return "a" + ",".join(map(for_java, value))
    return "n" if value is None else f"i{value}" if isinstance(value, int) else f"s{quote(value)}"


def answered(each_text):
    functions = [each for each in FUNCTIONS if each.object == "StringUtils"]
    cases = {each.name: list(cases_for(each, each_text)) for each in functions}
    calls = ([name, *map(for_java, case)] for name in cases for case in cases[name])
    command = ["java", "-cp", "/usr/share/java/commons-lang3.jar", HERE / "Oracle.java"]
    lines = "".join("\t".join(call) + "\n" for call in calls)
    answers = map(json.loads, subprocess.check_output(command, input=lines, text=True).splitlines())
    return {name: [[case, next(answers)] for case in cases[name]] for name in cases}


if __name__ == "__main__":
    rows = ([name, *cases] for name, cases in answered(each_text=3).items())
    DATA.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))
