kind: connection
id: patient-index
description: Holds the table of schema.sql
type: database
url: "{v:patient-database}"
# The sender is waiting, so an outage gets a refusal now, not an answer in an hour.
whenAway: fail
timeoutSeconds: 5
# A database server also needs these:
# username: quayline
# password: {env: PATIENT_INDEX_PASSWORD}
