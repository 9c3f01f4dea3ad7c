kind: connection
id: billing
description: Holds the tables of schema.sql
type: database
url: "{v:billing-database}"
# A database server also needs these:
# username: quayline
# password: {env: BILLING_PASSWORD}
