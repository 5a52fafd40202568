"""What a project stores, one module for each kind of thing."""
