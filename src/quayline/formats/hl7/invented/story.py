"""One invented patient and visit. A seed gives the same ones in every type of message."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random

from quayline.formats.hl7.invented import vocabulary

FACILITY = "SAMPLE"
_FIRST_MORNING = datetime(2025, 1, 6, 7)


@dataclass(frozen=True)
class Person:
    family: str
    given: str
    sex: str

    @property
    def name(self) -> str:
        return f"{self.family}^{self.given}"


class Story:
    """Ids start with ZZ. No ZIP code or Social Security number starts with 000, and the phone
    numbers 555-0100 to 555-0199 are kept for fiction."""

    def __init__(self, seed: int, version: str) -> None:
        self.version = version
        self.random = random = Random(f"story {seed}")
        self.patient, self.relative, doctor = self._person(), self._person(), self._person()
        self.doctor = f"{self.new_id('D', 4)}^{doctor.name}^^^Dr"
        self.record, self.account, self.visit = (self.new_id(each) for each in ("", "A", "V"))
        self.order, self.filler_order = self.new_id("P"), self.new_id("F")
        self.admitted = _FIRST_MORNING + timedelta(random.randrange(365), random.randrange(36_000))
        self.sent = self.admitted
        """When the message is sent."""
        self.born = self.admitted - timedelta(random.randrange(19 * 365, 90 * 365))
        self.social_security = f"000-{random.randrange(10, 100)}-{random.randrange(1000, 10_000)}"
        place = random.randrange(len(vocabulary.TOWNS))
        (town, state), self._area = vocabulary.TOWNS[place], vocabulary.AREA_CODES[place]
        street = f"{random.randrange(1, 900)} {random.choice(vocabulary.STREETS)}"
        self.address = f"{street}^^{town}^{state}^000{random.randrange(10, 100)}^USA^H"
        self.phone, self.relatives_phone = self._phone(), self._phone()
        self.bed, self.other_bed = self._bed(100), self._bed(200)
        self.diagnosis = random.choice(vocabulary.DIAGNOSES)
        self.panel = random.choice(list(vocabulary.PANELS))

    def new_id(self, kind: str, digits: int = 7) -> str:
        return f"ZZ{kind}{self.random.randrange(10**digits):0{digits}}"

    def is_from(self, version: str) -> bool:
        return self.version >= version

    def _person(self) -> Person:
        choice = self.random.choice
        sex = choice("FM")
        return Person(choice(vocabulary.FAMILY_NAMES), choice(vocabulary.GIVEN_NAMES[sex]), sex)

    def _phone(self) -> str:
        line = f"01{self.random.randrange(100):02}"
        if self.is_from("2.5"):
            return f"^PRN^PH^^1^{self._area}^555{line}"
        return f"({self._area})555-{line}"

    def _bed(self, first_room: int) -> str:
        ward, room = self.random.choice(vocabulary.WARDS), first_room + self.random.randrange(40)
        return f"{ward}^{room}^{self.random.choice('AB')}^{FACILITY}"


def stamp(moment: datetime) -> str:
    return moment.strftime("%Y%m%d%H%M%S")
