"""Remakes the answers in this folder's data files. It needs Java 17 and Debian's libquartz2-java.

python -m tests.expressions.oracle.record

Each line of a file is a case's arguments, then the answer, which is null for a refusal. To add a
case, add a line with any answer and run this.
"""

import json
import subprocess
from pathlib import Path
from urllib.parse import quote

HERE = Path(__file__).parent
JARS = ":".join(f"/usr/share/java/{name}.jar" for name in ("quartz2", "slf4j-api"))


def recorded(kind):
    with (HERE / f"{kind}.jsonl").open(encoding="ascii") as lines:
        return [json.loads(line) for line in lines]


def ask_java(kind, cases):
    lines = "".join("\t".join(map(quote, case)) + "\n" for case in cases)
    command = ["java", "-cp", JARS, HERE / "Oracle.java", kind]
    answers = subprocess.check_output(command, input=lines, text=True)
    return [json.loads(answer) for answer in answers.splitlines()]


def record(kind, cases):
    answers = ask_java(kind, cases)
    rows = ([*case, answer] for case, answer in zip(cases, answers, strict=True))
    lines = (json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
    (HERE / f"{kind}.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    for file in HERE.glob("*.jsonl"):
        record(file.stem, [row[:-1] for row in recorded(file.stem)])
