"""Times every format at reading three fields, editing one and writing back, and splits batches.

python -m bench.formats [FORMAT...]
python -m bench.formats [FORMAT...] --batch [MEGABYTES]

Times are the least CPU time of several rounds. The exit status is 1 if a target is missed.
"""

import argparse
import gc
import io
import resource
import struct
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, repeat
from typing import Any

from quayline.formats import FORMATS, Format
from quayline.validation import validate

SIZES = {"small": 10, "large": 2_000, "10x large": 20_000}
"""How many results, rows or lines each message holds."""
MOST_GROWTH = 15
COPYING_SECONDS_PER_BYTE = 3e-9
"""Work this cheap is only copying, whose growth is that of the caches and the allocator."""
MOST_MEGABYTES = 200
NEW = "Lind"

Outcome = tuple[list[str], bytes]
"""The values that were read, and the message as written back."""


def lines(template: str, count: int) -> str:
    return "".join(template.format(n=n, value=f"{n * 7 % 997}.5") for n in range(1, count + 1))


def hl7_message(count: int) -> bytes:
    return (
        "MSH|^~\\&|LAB|NORTH|ENGINE|MAIN|20260314101500||ORU^R01|C1|P|2.5.1\r"
        "PID|1||70412^^^NORTH^MR||Okafor^Robin||19800102|F\rOBR|1||F1|PANEL^Panel\r"
        + lines("OBX|{n}|NM|T{n}^Test {n}^LN||{value}|mmol/L|1-9|N|||F\r", count)
    ).encode()


X12_HEAD = (
    "ISA*00*          *00*          *ZZ*ELMFIELD       *ZZ*PAYERONE       "
    "*260314*0915*^*00501*000000417*0*T*:~GS*HC*ELMFIELD*PAYERONE*20260314*0915*1*X*005010X222A1~"
)


def x12_transaction(count: int) -> str:
    return (
        "ST*837*0001~NM1*IL*1*Okafor*Robin****MI*70412~CLM*V1*120***11:B:1*Y*A~"
        + lines("LX*{n}~SV1*HC:99213*{value}*UN*1***1~", count)
        + f"SE*{2 * count + 4}*0001~"
    )


def x12_message(count: int) -> bytes:
    return f"{X12_HEAD}{x12_transaction(count)}GE*1*1~IEA*1*000000417~".encode()


EDIFACT_HEAD = "UNA:+,? 'UNB+UNOC:3+ELMLAB+ELMGP+260314:0915+88'"


def edifact_report(count: int) -> str:
    return (
        "UNH+1+MEDRPT:D:97A:UN'BGM+LRP+R1+9'NAD+PAT+70412::9++Okafor'"
        + lines("INV+MQ+T{n}::91:Ratio 1?:{n}'RSL+NV+{value}'", count)
        + f"UNT+{2 * count + 4}+1'"
    )


def edifact_message(count: int) -> bytes:
    return f"{EDIFACT_HEAD}{edifact_report(count)}UNZ+1+88'".encode()


def astm_message(count: int) -> bytes:
    return (
        "H|\\^&|||BENCH7|||||||P|LIS2-A2|20260314091500\rP|1||70412||Okafor^Robin\rO|1|S1\r"
        + lines("R|{n}|^^^T{n}|{value}|mmol/L||N||F\r", count)
        + "L|1|N\r"
    ).encode()


def xml_message(count: int) -> bytes:
    results = lines('<result code="T{n}"><value unit="mmol/L">{value}</value></result>', count)
    patient = "<patient><id>70412</id><name>Okafor</name></patient>"
    return f'<report xmlns="urn:example" id="R1">{patient}{results}</report>'.encode()


def json_message(count: int) -> bytes:
    results = lines('{{"code": "T{n}", "value": {value}, "unit": "mmol/L"}}, ', count)[:-2]
    patient = '{"id": "70412", "name": "Okafor"}'
    return f'{{"id": "R1", "patient": {patient}, "results": [{results}]}}'.encode()


CSV_HEAD = b"mrn,name,value\r\n"


def csv_rows(count: int) -> bytes:
    return lines('{n},"Okafor, Robin",{value}\r\n', count).encode()


def fixed_rows(count: int) -> bytes:
    return lines("{n:<8}Okafor      {value:<8}\r\n", count).encode()


def text_lines(count: int) -> bytes:
    return lines("Result {n} is {value} mmol/L, which is in range.\n", count).encode()


def dicom_message(count: int) -> bytes:
    """Explicit VR little endian, with a sequence of `count` items and a row of pixels for each."""

    def element(group: int, number: int, vr: bytes, value: bytes) -> bytes:
        layout = "<HH2s2xI" if vr in (b"SQ", b"OB") else "<HH2sH"
        return struct.pack(layout, group, number, vr, len(value)) + value

    def item(number: int) -> bytes:
        content = element(0x0040, 0x0009, b"SH", b"%08d" % number)
        return struct.pack("<HHI", 0xFFFE, 0xE000, len(content)) + content

    meta = element(0x0002, 0x0010, b"UI", b"1.2.840.10008.1.2.1\0")
    return b"".join(
        [
            bytes(128) + b"DICM" + element(0x0002, 0, b"UL", struct.pack("<I", len(meta))) + meta,
            element(0x0008, 0x0060, b"CS", b"CT"),
            element(0x0010, 0x0010, b"PN", b"Okafor^Robin"),
            element(0x0010, 0x0020, b"LO", b"704120"),
            element(0x0040, 0x0275, b"SQ", b"".join(map(item, range(count)))),
            element(0x7FE0, 0x0010, b"OB", bytes(512 * count)),
        ]
    )


def iso8583_message(count: int) -> bytes:
    """Its fields have fixed limits, so it grows only as far as one of 999 characters allows."""
    message = FORMATS["iso8583"]().create()
    fields = {"mti": "0200", "2": "4000000000000002", "11": "000417", "44": "Okafor"}
    for path, value in (fields | {"48": "A" * (1 + count // 21)}).items():
        message.set_value(path, value)
    return message.to_bytes()


def with_python_hl7(data: bytes) -> Outcome:
    import hl7

    message = hl7.parse(data.decode())
    values = [message[path] for path in ("MSH.F10", "PID.F3.R1.C1", "PID.F5.R1.C1")]
    message["PID.F5.R1.C1"] = NEW
    return values, str(message).encode()


def with_pyx12(data: bytes) -> Outcome:
    from pyx12.x12file import X12Reader

    segments = list(X12Reader(io.StringIO(data.decode())))
    group, name, claim = (
        next(each for each in segments if each.get_seg_id() == tag) for tag in ("GS", "NM1", "CLM")
    )
    values = [group.get_value("02"), claim.get_value("05-1"), name.get_value("03")]
    name.set("03", NEW)
    return values, "".join(each.format() for each in segments).encode()


def with_pydifact(data: bytes) -> Outcome:
    from pydifact.parser import Parser
    from pydifact.serializer import Serializer

    segments = list(Parser().parse(data.decode("latin-1")))
    start, party = (next(each for each in segments if each.tag == tag) for tag in ("BGM", "NAD"))
    values = [start[1], party[1][0], party[3]]
    party[3] = NEW
    return values, Serializer().serialize(segments, with_una_header=True).encode("latin-1")


@dataclass(frozen=True)
class Rival:
    name: str
    work: Callable[[bytes], Outcome]
    target: int
    """How many times as fast we must be."""


@dataclass(frozen=True)
class Workload:
    generate: Callable[[int], bytes]
    reads: tuple[str, str, str]
    """The last is also the one that is edited."""
    new: str = NEW
    options: dict[str, Any] = field(default_factory=dict)
    rival: Rival | None = None


FIXED_FIELDS = [
    {"name": name, "length": length} for name, length in (("mrn", 8), ("name", 12), ("value", 8))
]
WORKLOADS = {
    "hl7": Workload(
        hl7_message,
        ("MSH-10", "PID-3.1", "PID-5.1"),
        rival=Rival("python-hl7", with_python_hl7, 10),
    ),
    "x12": Workload(x12_message, ("GS-2", "CLM-5.1", "NM1-3"), rival=Rival("pyx12", with_pyx12, 5)),
    "edifact": Workload(
        edifact_message, ("BGM-2", "NAD-2.1", "NAD-4"), rival=Rival("pydifact", with_pydifact, 5)
    ),
    "astm": Workload(astm_message, ("H-5", "P-4", "P-6.1")),
    "xml": Workload(xml_message, ("/report/@id", "/report/patient/id", "/report/patient/name")),
    "json": Workload(json_message, ("/id", "/patient/id", "/patient/name")),
    "csv": Workload(lambda count: CSV_HEAD + csv_rows(count), ("mrn", "[5]/value", "[2]/name")),
    "fixed": Workload(
        fixed_rows, ("mrn", "[5]/value", "[2]/name"), options={"fields": FIXED_FIELDS}
    ),
    "text": Workload(text_lines, ("7,8", "12,15", "0,4")),
    "binary": Workload(text_lines, ("7,8", "12,15", "0,3")),
    "dicom": Workload(dicom_message, ("/0008,0060", "/PatientID", "/PatientName")),
    "iso8583": Workload(iso8583_message, ("mti", "2", "44")),
}


@dataclass(frozen=True)
class Batch:
    """A head, then one body over and over, then a tail."""

    name: str
    body: bytes
    members_per_body: int = 1
    split_by: str | None = None
    head: bytes = b""
    tail: bytes = b""
    members_in_tail: int = 0


BATCHES = [
    Batch("hl7", hl7_message(20), head=b"FHS|^~\\&\rBHS|^~\\&\r", tail=b"BTS\rFTS\r"),
    Batch("x12", x12_message(20), 1, "interchange"),
    Batch("x12", x12_transaction(20).encode(), 1, "transaction", X12_HEAD.encode(), b"GE~IEA~"),
    Batch("edifact", edifact_message(20), 1, "interchange"),
    Batch("edifact", edifact_report(20).encode(), 1, "message", EDIFACT_HEAD.encode(), b"UNZ'"),
    Batch("astm", astm_message(20)),
    Batch("xml", xml_message(20), 1, "report", b"<reports>", b"</reports>"),
    Batch("json", json_message(20) + b"\n"),
    Batch("json", json_message(20) + b",", 1, "/", b"[", b"{}]", members_in_tail=1),
    Batch("csv", csv_rows(20), 20, "row", CSV_HEAD),
    Batch("fixed", fixed_rows(20), 20, "row"),
    Batch("text", text_lines(20), 20, "line"),
]


def configured(name: str, **more: str) -> Format[Any]:
    chosen = FORMATS[name]
    return chosen(validate(chosen.options_type, WORKLOADS[name].options | more))


def with_quayline(reader: Format[Any], workload: Workload, data: bytes) -> Outcome:
    message = reader.parse(data)
    values = [message.get_value(path) for path in workload.reads]
    message.set_value(workload.reads[-1], workload.new)
    return values, message.to_bytes()


def seconds_for(work: Callable[[], Outcome]) -> float:
    def one_round() -> float:
        start, runs = time.process_time(), 0
        while (spent := time.process_time() - start) < 0.1 or not runs:
            work()
            runs += 1
        return spent / runs

    # As in the engine's workers, the collector leaves out what was loaded before the work began.
    gc.collect()
    gc.freeze()
    return min(one_round() for _ in range(5))


def time_format(name: str) -> Iterator[str]:
    """Print its rows, and yield each target that it misses."""
    workload, reader, times = WORKLOADS[name], configured(name), {}
    for size, count in SIZES.items():
        data = workload.generate(count)
        values, written = with_quayline(reader, workload, data)
        if not all(values) or reader.parse(written).get_value(workload.reads[-1]) != workload.new:
            raise SystemExit(f"{name} did not read or edit the {size} message")
        times[size] = seconds_for(partial(with_quayline, reader, workload, data))
        growth = times[size] / times["large"] if size == "10x large" else 0
        row = f"{name:8} {size:10} {len(data):>12,} {times[size] * 1e6:>14,.1f}"
        row += f" {growth:>7.1f}" if growth else " " * 8
        if growth > MOST_GROWTH and times[size] / len(data) > COPYING_SECONDS_PER_BYTE:
            yield f"{name}: ten times the size took {growth:.1f} times as long"
        if rival := workload.rival:
            if rival.work(data) != (values, written):
                raise SystemExit(f"{rival.name} gave another result for the {size} message")
            ratio = seconds_for(partial(rival.work, data)) / times[size]
            row += f"  {ratio:.1f} times {rival.name}"
            if ratio < rival.target:
                yield f"{name}, {size}: {ratio:.1f} times {rival.name}, not {rival.target}"
        print(row.rstrip(), flush=True)


def stream(batch: Batch, megabytes: int) -> tuple[int, float, float]:
    """The members found, the seconds spent, and this process's peak memory in megabytes."""
    reader = configured(batch.name, **({"splitBy": batch.split_by} if batch.split_by else {}))
    bodies_per_chunk = (1 << 20) // len(batch.body)
    chunk = batch.body * bodies_per_chunk
    chunks = -(-megabytes * 10**6 // len(chunk))
    start = time.process_time()
    found = sum(1 for _ in reader.split(chain([batch.head], repeat(chunk, chunks), [batch.tail])))
    if found != chunks * bodies_per_chunk * batch.members_per_body + batch.members_in_tail:
        raise SystemExit(f"{batch.name} split the batch into the wrong number of members")
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
    return found, time.process_time() - start, peak


def split_batches(name: str, megabytes: int) -> Iterator[str]:
    """Print a row for each kind of batch, and yield each target that is missed."""
    for batch in (each for each in BATCHES if each.name == name):
        # A process's peak never falls, so each batch gets a new one.
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as process:
            found, seconds, peak = process.submit(stream, batch, megabytes).result()
        by = batch.split_by or "message"
        print(f"{name:8} {by:12} {found:>12,} {megabytes / seconds:>8.1f} {peak:>8.0f}", flush=True)
        if peak >= MOST_MEGABYTES:
            yield f"{name} by {by}: the peak was {peak:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("formats", nargs="*", default=FORMATS.names(), metavar="FORMAT")
    parser.add_argument("--batch", nargs="?", type=int, const=1000, metavar="MEGABYTES")
    arguments = parser.parse_args()
    if unknown := set(arguments.formats) - set(WORKLOADS):
        parser.error(f"no workload for {', '.join(sorted(unknown))}")
    warnings.filterwarnings("ignore", module="pydifact")
    if arguments.batch:
        print(f"{'format':8} {'split by':12} {'members':>12} {'MB/s':>8} {'peak MB':>8}")
        measure = partial(split_batches, megabytes=arguments.batch)
    else:
        print(f"{'format':8} {'message':10} {'bytes':>12} {'microseconds':>14} {'growth':>7}")
        measure = time_format
    missed = [miss for name in arguments.formats for miss in measure(name)]
    sys.exit("\n".join(["Missed:", *missed]) if missed else 0)


if __name__ == "__main__":
    main()
