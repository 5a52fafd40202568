"""Feature selection for patient tables."""
