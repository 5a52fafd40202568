"""What one cell of text means: a gap, a number, a date or a word."""
