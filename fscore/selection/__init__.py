"""Plan the runs of a job, compute one, and combine them."""
