"""Work for a helper process. It has a file of its own, which a helper imports quickly."""

import time


def hold(db, megabytes, seconds):
    held = b"x" * (megabytes * 10**6)
    time.sleep(seconds)
    return len(held)
