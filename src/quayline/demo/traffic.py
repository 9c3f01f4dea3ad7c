"""Invents each example's input. Its patients are named after trees, so that none looks real."""

import time

_TREES = ("Alder", "Birch", "Cedar", "Hawthorn", "Juniper", "Larch", "Rowan")
_VISITS = (("A01", "I|4W"), ("A04", "O|CLINIC"), ("A08", "I|ICU"), ("A03", "I|4W"))
ROWS_IN_A_ROSTER = 5
CLAIMS_IN_A_FILE = 5


def admission(number: int, *, faulty: bool = False) -> bytes:
    """A faulty one is for a ward that the table lacks."""
    event, place = ("A01", "I|5N") if faulty else _VISITS[number % len(_VISITS)]
    return _hl7(f"ADT^{event}", number, f"EVN||{_now()}", _patient(number), f"PV1|1|{place}")


def lab_report(number: int, *, faulty: bool = False) -> bytes:
    """A faulty one has a type of value that the mapping does not cover."""
    potassium = f"NM|2823-3^Potassium^LN||4.{number % 10}0|mmol/L^^UCUM|3.5-5.1|N"
    scanned = "ED|11502-2^Laboratory report^LN||^AP^PDF^Base64^JVBERi0=|||"
    return _hl7(
        "ORU^R01",
        number,
        _patient(number),
        f"OBR|1||F{number}|24326-1^Electrolytes panel^LN|||{_now()}{'|' * 18}F",
        f"OBX|1|NM|2951-2^Sodium^LN||{136 + number % 10}|mmol/L^^UCUM|136-145|N|||F",
        f"OBX|2|{scanned if faulty else potassium}|||F",
    )


def query(number: int) -> bytes:
    """Every fourth asks for a patient whom the index lacks."""
    asked = f"QPD|Q21^Get Person Demographics^HL70471|TAG{number}|T{1001 + number % 4}^^^GROVE^MR"
    return _hl7("QBP^Q21", number, asked, "RCP|I")


def roster(number: int, *, faulty: bool = False, rows: int = ROWS_IN_A_ROSTER) -> bytes:
    """A faulty one ends with a birth date that can be read two ways."""
    lines = ["MRN,Family name,Given name,Birth date,Sex,City"]
    for row in range(number * rows, (number + 1) * rows):
        lines.append(f"T{row},{_tree(row)},Test,{1940 + row % 80}-01-02,{'FM'[row % 2]},Exampleton")
    if faulty:
        lines.append("T2005,Rowan,Test,03/04/1970,F,Exampleton")
    return "".join(f"{line}\n" for line in lines).encode()


def claims(number: int, *, count: int = CLAIMS_IN_A_FILE) -> bytes:
    """An 837P with one subscriber and two service lines for each claim."""
    day, blank = _now()[:8], " " * 10
    body = [
        "ST*837*0001*005010X222A1",
        f"BHT*0019*00*B{number}*{day}*0900*CH",
        "HL*1**20*1",
        "NM1*85*2*GROVE CLINIC*****XX*1234567893",
    ]
    for claim in range(count):
        body += [
            f"HL*{claim + 2}*1*22*0",
            "SBR*P*18*******CI",
            f"NM1*IL*1*{_tree(claim).upper()}*TEST****MI*M{claim}",
            "NM1*PR*2*EXAMPLE MUTUAL*****PI*P100",
            f"CLM*V{number}-{claim}*145.5***11:B:1*Y*A*Y*Y",
            "HI*ABK:J029",
            *("LX*1", "SV1*HC:99213*120*UN*1***1", f"DTP*472*D8*{day}"),
            *("LX*2", "SV1*HC:87880*25.5*UN*1***1", f"DTP*472*D8*{day}"),
        ]
    parties = f"ZZ*{'GROVE':15}*ZZ*{'EXAMPLEMUTUAL':15}"
    segments = [
        f"ISA*00*{blank}*00*{blank}*{parties}*{day[2:]}*0900*^*00501*{number:09}*0*T*:",
        f"GS*HC*GROVE*EXAMPLEMUTUAL*{day}*0900*{number}*X*005010X222A1",
        *body,
        f"SE*{len(body) + 1}*0001",
        f"GE*1*{number}",
        f"IEA*1*{number:09}",
    ]
    return "".join(f"{segment}~\n" for segment in segments).encode()


def _hl7(kind: str, number: int, *segments: str) -> bytes:
    header = f"MSH|^~\\&|DEMO|GROVE|QUAYLINE|GROVE|{_now()}||{kind}|{number}|T|2.5.1"
    return "".join(f"{segment}\r" for segment in (header, *segments)).encode()


def _patient(number: int) -> str:
    born = f"{1940 + number % 80}0102"
    return f"PID|1||T{number}^^^GROVE^MR||{_tree(number)}^Test||{born}|{'FM'[number % 2]}"


def _tree(number: int) -> str:
    return _TREES[number % len(_TREES)]


def _now() -> str:
    return time.strftime("%Y%m%d%H%M%S")
