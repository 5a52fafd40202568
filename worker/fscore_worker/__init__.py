"""Workers: claim a run, compute it, record it."""
