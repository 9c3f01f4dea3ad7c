"""Runs a sample through every branch of its channel on stubs, and judges what comes of it."""
