"""What X12 and EDIFACT share: segments inside three nested envelopes, which count them."""
