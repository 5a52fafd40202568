"""What a whole column is: its name's role, its counts and its kind."""
