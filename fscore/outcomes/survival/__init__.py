"""The time to an event, which may be censored or forestalled by a competing event."""
