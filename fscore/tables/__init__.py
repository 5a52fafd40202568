"""From bytes to a typed table and its profile."""
