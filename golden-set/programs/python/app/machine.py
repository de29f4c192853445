import random
import threading
import time
from collections.abc import Callable


def work(ms: float) -> None:
    """Stands for disk or CPU work that takes about this long."""
    time.sleep(ms * random.uniform(0.1, 2) / 1000)


def submit(ms: float, then: Callable[[], object]) -> threading.Thread:
    def job() -> None:
        work(ms)
        then()

    thread = threading.Thread(target=job, daemon=True)
    thread.start()
    return thread
