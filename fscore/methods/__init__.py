"""The ways to search for a panel."""
