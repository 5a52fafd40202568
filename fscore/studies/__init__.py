"""Comparisons of algorithms over tables and repeated splits."""
