kind: variable
id: wards
description: Each ward's code at registration, in the lab and in the pharmacy
type: table
holdsNoPatientData: true
columns: [registration, lab, pharmacy]
rows:
  - [4W, WEST4, MED-04]
  - [ICU, CRIT, ICU-01]
  - [CLINIC, OUTPT, AMB-01]
---
kind: variable
id: adt-port
description: Where registration sends
type: text
local: true
value: 6671
---
kind: variable
id: lab-port
description: Where the lab listens
type: text
local: true
value: 6672
---
kind: variable
id: pharmacy-port
description: Where the pharmacy listens
type: text
local: true
value: 6673
