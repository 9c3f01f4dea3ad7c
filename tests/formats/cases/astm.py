from tests.support.formats import FormatCase

HEADER = b"H|\\^&|%b||BENCH7^1.2|||||||P|LIS2-A2|20260314091500\r"

CASE = FormatCase(
    message=HEADER % b"1"
    + b"P|1||70412||Quillon^Marta||||\rO|1|S5521||^^^GLU\\^^^CREA\r"
    + b"R|1|^^^GLU|5.40|mmol/L\rR|2|^^^TITRE|1&S&40\rC|1|I|a&X0A&b\rL|1|N\r",
    values={
        "H-1": ["H"],
        "H-2": ["\\^&"],
        "H-5.1": ["BENCH7"],
        "P-6.1": ["Quillon"],
        "O-5.4": ["GLU", "CREA"],
        "R-4": ["5.40", "1^40"],
        "R[2]/C-4": ["a\nb"],
        "Q-3": [],
    },
    editable=["H-3", "P-6.1", "P-6.2", "P-9", "O-5[2].4", "R[2]-4", "C-4"],
    creatable={"H-5.1": "ENGINE", "P-6.2": "Marta", "R[2]-4": "5.40"},
    malformed_paths=["", "R.4", "R-0", "R-4.", "R-4.1.1", "R[1", "R[@3]", "OBX-1"],
    unparseable=[
        b"SECRET",
        b"H|SECRET",
        HEADER % b"1" + b"SECRET\r",
        b"\x021H|\\^&|SECRET\r\x0300",
    ],
    batch=HEADER % b"1"
    + b"L|1\r\x05\x021H|\\^&|2\r\x0393\r\n\x022L|1\r\x033B\r\n\x04"
    + HEADER % b"3",
    batch_values=("H-3", ["1", "2", "3"]),
)
