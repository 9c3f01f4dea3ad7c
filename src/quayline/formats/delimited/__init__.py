"""The lazy core of HL7, X12, EDIFACT and ASTM: segments of fields, repetitions and components."""
