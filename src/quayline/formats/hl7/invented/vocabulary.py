"""The words and codes that invented messages are made of. Names and places are made up."""

from typing import NamedTuple

FAMILY_NAMES = (
    *("Abernook", "Brindlemere", "Castellow", "Dunmarrow", "Elderkiln", "Fenwhistle"),
    *("Galdarino", "Harrowmede", "Ishimoru", "Jorvaldsen", "Kestrelby", "Lindqvarn"),
    *("Marrowgate", "Nwakelu", "O'Tarrowy", "Pellavine", "Quillanby", "Ravendrath"),
    *("Solvarez", "Thistlecombe", "Umberlyn", "van Oskerel", "Wexmoor-Hale", "Zabrowik"),
)
GIVEN_NAMES = {
    "F": ("Amara", "Beatriz", "Clara", "Hana", "Ingrid", "Leila", "Mei", "Nora", "Priya", "Ruth"),
    "M": ("Andre", "Caleb", "Diego", "Emeka", "Hugo", "Ivan", "Kenji", "Omar", "Ravi", "Walter"),
}
STREETS = ("Lanternwick Road", "Saltmere Avenue", "Tinderbell Lane", "Wrenhollow Court")
TOWNS = (("Port Ellery", "ME"), ("Marlow Fenn", "OH"), ("Quay Hollow", "OR"), ("Verdell", "TX"))
AREA_CODES = ("207", "419", "541", "806")
KIN = ("SPO^Spouse", "SIS^Sister", "BRO^Brother", "FND^Friend")
WARDS = ("2N", "3E", "4W", "ICU")
ALLERGIES = (
    ("DA", "PCN^Penicillin^L", "Hives"),
    ("DA", "SULFA^Sulfonamides^L", "Rash"),
    ("FA", "PNUT^Peanuts^L", "Swelling"),
)
DIAGNOSES = (
    "I10^Essential hypertension^I10",
    "E11.9^Type 2 diabetes mellitus without complications^I10",
    "J18.9^Pneumonia, unspecified organism^I10",
    "N39.0^Urinary tract infection, site not specified^I10",
    "R07.9^Chest pain, unspecified^I10",
)


class Analyte(NamedTuple):
    code: str
    unit: str
    low: float
    high: float
    decimals: int = 0


PANELS = {
    "24321-2^Basic metabolic panel^LN": (
        Analyte("2345-7^Glucose^LN", "mg/dL", 70, 99),
        Analyte("3094-0^Urea nitrogen^LN", "mg/dL", 7, 20),
        Analyte("2160-0^Creatinine^LN", "mg/dL", 0.6, 1.2, 1),
        Analyte("2951-2^Sodium^LN", "mmol/L", 135, 145),
        Analyte("2823-3^Potassium^LN", "mmol/L", 3.5, 5.1, 1),
    ),
    "58410-2^Complete blood count^LN": (
        Analyte("6690-2^Leukocytes^LN", "10*3/uL", 4.0, 11.0, 1),
        Analyte("718-7^Hemoglobin^LN", "g/dL", 12.0, 17.0, 1),
        Analyte("4544-3^Hematocrit^LN", "%", 36, 50),
        Analyte("777-3^Platelets^LN", "10*3/uL", 150, 400),
    ),
    "24331-1^Lipid panel^LN": (
        Analyte("2093-3^Cholesterol^LN", "mg/dL", 125, 199),
        Analyte("2571-8^Triglyceride^LN", "mg/dL", 50, 149),
        Analyte("2085-9^HDL cholesterol^LN", "mg/dL", 40, 80),
    ),
}
VACCINES = (
    ("115^Tdap^CVX", "0.5"),
    ("141^Influenza, seasonal, injectable^CVX", "0.5"),
    ("43^Hep B, adult^CVX", "1.0"),
)
SERVICES = ("CARD^Cardiology consultation^L", "ECHO^Echocardiogram^L", "PHYS^Physiotherapy^L")
CHARGES = (
    ("C1010^Office visit^L", 145),
    ("C2040^Venipuncture^L", 18),
    ("C3120^Chest X-ray, two views^L", 210),
    ("C4075^Electrocardiogram^L", 95),
)
PLANS = (
    "Continue current medication, and return in two weeks.",
    "Repeat the blood work in the morning.",
    "Discharge home, with a follow-up by the family doctor.",
)
