"""What a model knows of its columns, and how it reads new rows by that knowledge alone."""
