import threading
import time


def wait_for(condition, seconds=60, describe=lambda: ""):
    """The first true value of `condition`. The limit only ends a test that would hang."""
    started = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - started
        assert waited < seconds, f"Gave up waiting. {describe()}"
        time.sleep(min(2, 0.02 + waited / 10))
    return value


def wait_for_workers():
    """Until no worker of this process holds a run: each has a heartbeat for as long as it does."""
    wait_for(lambda: all(thread.name != "heartbeat" for thread in threading.enumerate()))
