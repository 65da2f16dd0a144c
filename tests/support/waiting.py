import time


def wait_for(condition, seconds=60, describe=lambda: ""):
    """The first true value of `condition`. The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting. {describe()}"
        time.sleep(0.02)
    return value
