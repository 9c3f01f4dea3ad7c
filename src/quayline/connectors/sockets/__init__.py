"""What the connectors that speak straight over TCP share: `mllp`, `tcp` and `astm`."""
