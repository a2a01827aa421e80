"""Waiting on a condition. The deadline only turns a hang into a failure, so it is generous."""

import time

TIMEOUT_S = 90


def wait_for(condition, what="the condition", timeout_s=TIMEOUT_S):
    """Calls `condition` until it gives something true, and returns that."""
    deadline = time.monotonic() + timeout_s
    delay_s = 0.002
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout_s} s for {what}")
        time.sleep(delay_s)
        delay_s = min(delay_s * 1.5, 0.05)
    return result
