"""Describe a job's patients and its final model, without giving any one patient away."""
