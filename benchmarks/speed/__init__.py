"""Speed beside packaged peers, in one run: `python -m benchmarks.speed DATA_FOLDER`."""
