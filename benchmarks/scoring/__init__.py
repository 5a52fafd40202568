"""How long a stored model takes to score new patients."""
