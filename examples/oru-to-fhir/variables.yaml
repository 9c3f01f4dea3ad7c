kind: variable
id: fhir-genders
type: table
holdsNoPatientData: true
columns: [hl7, fhir]
rows:
  - [F, female]
  - [M, male]
  - [O, other]
  - [A, other]
---
kind: variable
id: fhir-statuses
description: OBR-25 as a DiagnosticReport's status, and OBX-11 as an Observation's
type: table
holdsNoPatientData: true
columns: [hl7, report, result]
rows:
  - ["", unknown, unknown]
  - [I, registered, registered]
  - [P, preliminary, preliminary]
  - [F, final, final]
  - [C, corrected, corrected]
  - [X, cancelled, cancelled]
  - [D, entered-in-error, entered-in-error]
  - [W, entered-in-error, entered-in-error]
---
kind: variable
id: fhir-code-systems
type: table
holdsNoPatientData: true
columns: [hl7, fhir]
rows:
  - [LN, "http://loinc.org"]
  - [SCT, "http://snomed.info/sct"]
  - [L, "https://grove.example.org/lab/code"]
---
kind: variable
id: results-port
description: Where the lab sends
type: text
local: true
value: 6674
---
kind: variable
id: bundles-folder
description: Where bundles are written
type: text
local: true
value: ~/quayline-examples/bundles
