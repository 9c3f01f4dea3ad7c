kind: variable
id: claims-folder
description: Where 837 files arrive
type: text
local: true
value: ~/quayline-examples/claims
---
kind: variable
id: billing-database
description: The billing database's URL
type: text
local: true
value: sqlite:///var/tmp/quayline-billing.db
