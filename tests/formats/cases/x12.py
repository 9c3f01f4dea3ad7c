from tests.support.formats import AWKWARD_TEXT, FormatCase

ISA = (
    b"ISA*00*          *00*          *ZZ*ELMFIELD       *ZZ*PAYERONE       "
    b"*260314*0915*^*00501*%09d*0*T*:~\r\n"
)
BODY = (
    b"GS*HC*ELMFIELD*PAYERONE*20260314*0915*417*X*005010X222A1~\r\n"
    b"ST*837*0001*005010X222A1~\r\nNM1*85*2*ELMFIELD CLINIC~\r\nNM1*IL*1*QUILLON*MARTA***~\r\n"
    b"CLM*V2291*120***11:B:1~\r\nEB*1**30^35~\r\nBIN*7*a~b*\nc:~\r\nSE*7*0001~\r\nGE*1*417~\r\n"
)
IEA = b"IEA*1*%09d~\r\n"
MESSAGE = ISA % 1 + BODY + IEA % 1

CASE = FormatCase(
    message=MESSAGE,
    values={
        "ISA-11": ["^"],
        "ISA-16": [":"],
        "NM1-3": ["ELMFIELD CLINIC", "QUILLON"],
        "NM1[@1=IL]-4": ["MARTA"],
        "CLM-5.1": ["11"],
        "EB-3": ["30", "35"],
        "BIN-2": ["a~b*\nc:"],
        "ST/SE-1": ["7"],
        "DMG-1": [],
    },
    editable=["GS-2", "NM1[2]-3", "NM1[2]-6", "CLM-5.1", "CLM-5.3", "EB-3[2]", "BIN-2"],
    settable=AWKWARD_TEXT.map(lambda text: text.translate(dict.fromkeys(b"*:^~\r\n"))),
    creatable={"ISA-13": "000000417", "ST-1": "837", "NM1[@1=IL]-3": "QUILLON", "CLM-5.2": "B"},
    malformed_paths=["", "NM1.3", "NM1-0", "NM103", "CLM-5.1.1", "NM1[1", "NM1[@1]", "N-1"],
    unparseable=[
        b"SECRET",
        b"ISA*SECRET~",
        ISA % 1 + b"SECRET text~",
        ISA % 1 + b"NM1*IL*1*SECRET",
        ISA % 1 + b"BIN*3*SECRET~",
    ],
    batch=MESSAGE + (ISA % 2 + BODY + IEA % 2).replace(b"*", b"|").replace(b"~", b"!"),
    batch_values=("ISA-13", ["000000001", "000000002"]),
    batch_options={"splitBy": "transaction"},
)
