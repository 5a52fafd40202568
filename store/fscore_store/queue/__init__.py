"""The leased queue of runs, as workers use it."""
