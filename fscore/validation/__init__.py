"""How well a procedure does on patients that it has not seen, and whether to believe it."""
