kind: variable
id: query-port
description: Where queries arrive
type: text
local: true
value: 6675
---
kind: variable
id: patient-database
description: The patient index's URL
type: text
local: true
value: sqlite:///var/tmp/quayline-patients.db
