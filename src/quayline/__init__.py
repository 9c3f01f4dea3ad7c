"""Quayline, an open healthcare interface engine."""
