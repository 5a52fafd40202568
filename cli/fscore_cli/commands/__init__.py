"""The subcommands of `fscore`, one file for each. `main.py` lists them."""
