"""The processes that `serve` starts: `web SOCKET` and `worker QUEUE`."""

import os
import signal
import sys

import django

from workers.lifeline import when_parent_ends


def _web(socket_fd: str) -> None:
    from gunicorn.app.wsgiapp import run

    sys.argv[1:] = [
        *("--bind", f"fd://{socket_fd}", "--threads", "16", "--graceful-timeout", "2"),
        *("--log-level", "warning", "--no-control-socket", "surgweb.wsgi"),
    ]
    run()


def _worker(queue: str) -> None:
    django.setup()
    from surgweb.celery_app import app

    # The solo pool takes no second message while it is busy, which leaves that to a free worker.
    alone = ("--without-gossip", "--without-mingle", "--without-heartbeat")
    app.start(["--quiet", "worker", "--pool=solo", f"--queues={queue}", "--loglevel=ERROR", *alone])


if __name__ == "__main__":
    when_parent_ends(lambda: os.kill(os.getpid(), signal.SIGTERM))
    {"web": _web, "worker": _worker}[sys.argv[1]](sys.argv[2])
