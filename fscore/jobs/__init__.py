"""Plan a job's runs, compute one, and combine them."""
