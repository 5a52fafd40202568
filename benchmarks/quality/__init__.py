"""Held-out score, panel size and time of `auto` beside ready-made selectors."""
