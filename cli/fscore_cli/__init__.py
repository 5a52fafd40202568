"""The `fscore` command and the HTTP client."""
