"""The child processes that do the API's CPU work, and the functions that they run."""
