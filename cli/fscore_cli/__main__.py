"""`python -m fscore_cli`, for starting the command with a known interpreter."""

from fscore_cli.main import main

main(prog_name="fscore")
