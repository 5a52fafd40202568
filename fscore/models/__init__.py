"""Fit a panel's model, store it as a file, and score patients with it."""
