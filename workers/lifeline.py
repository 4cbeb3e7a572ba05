"""Keeps a process from outliving its parent, which holds the other end of its standard input."""

import os
import threading
from collections.abc import Callable


def when_parent_ends(act: Callable[[], object]) -> None:
    def watch() -> None:
        while os.read(0, 1):
            pass
        act()

    threading.Thread(target=watch, daemon=True).start()
