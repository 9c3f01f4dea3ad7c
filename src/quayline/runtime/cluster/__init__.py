"""Several engines on one PostgreSQL database. An engine that is alone there is a cluster of one."""
