kind: variable
id: roster-sexes
description: What clinics type, in capitals, and its code in HL7 table 0001
type: table
holdsNoPatientData: true
columns: [roster, hl7]
rows:
  - [F, F]
  - [FEMALE, F]
  - [M, M]
  - [MALE, M]
  - [O, O]
  - [OTHER, O]
  - [U, U]
  - [UNKNOWN, U]
---
kind: variable
id: roster-folder
description: Where the clinic drops its roster
type: text
local: true
value: ~/quayline-examples/roster
---
kind: variable
id: updates-folder
description: Where ADT messages are written
type: text
local: true
value: ~/quayline-examples/updates
