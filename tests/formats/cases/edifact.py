from tests.support.formats import AWKWARD_TEXT, FormatCase

UNB = b"UNB+UNOW:4+ELMLAB+ELMGP+20260314:0915+88'\n"
MESSAGE = (
    b"UNA:+,?*'\n" + UNB + b"UNH+1+MEDRPT:D:97A:UN'\nNAD+PO+123::9++'\nNAD+MS+456::9'\n"
    b"FTX+AAI+++O?'Dare 1?:8:Cause??'\nCOM+1:TE*2:FX'\nUNT+6+1'\nUNZ+1+88'\n"
)

CASE = FormatCase(
    message=MESSAGE,
    values={
        "UNA-3": [","],
        "UNB-1.1": ["UNOW"],
        "NAD-2.1": ["123", "456"],
        "NAD[@1=MS]-2.3": ["9"],
        "FTX-4.1": ["O'Dare 1:8"],
        "FTX-4.2": ["Cause?"],
        "COM-1.2": ["TE", "FX"],
        "DTM-1": [],
    },
    editable=["UNB-2", "NAD[1]-3", "NAD[2]-2.1", "FTX-4.1", "FTX-4.2", "COM-1[2].1"],
    settable=AWKWARD_TEXT.map(lambda text: text.translate(dict.fromkeys(b"\r\n"))),
    creatable={"UNB-2.1": "ELMLAB", "UNH-2.1": "MEDRPT", "NAD[2]-2.1": "Søren+Co"},
    malformed_paths=["", "NAD.2", "NAD-0", "NAD-2.", "NAD-2.1.1", "NAD[1", "NAD[@1]", "N-1"],
    unparseable=[b"SECRET", b"UNA:+SECRET'", UNB + b"SECRET text'", UNB + b"FTX+SECRET?'"],
    batch=MESSAGE + UNB + b"UNH+2'UNT+2+2'UNH+3'FTX+a?'UNT?+2'UNT+3+3'UNZ+2+88'",
    batch_values=("UNH-1", ["1", "2", "3"]),
    batch_options={"splitBy": "message"},
)
