"""Outcomes that are one of a few classes."""
