"""An amount, such as a length of stay or a cost."""
