"""The one Celery task: claim a job, run it in a child process, and watch over that."""

import signal
import subprocess
import sys
import threading
from contextlib import suppress

from celery import shared_task
from celery.signals import worker_shutting_down
from django.db import DatabaseError, close_old_connections

from apps.jobs import lifecycle
from apps.jobs.models import Job

_HEARTBEAT_S = 1
_stopping = threading.Event()
worker_shutting_down.connect(lambda **_: _stopping.set(), weak=False)


@shared_task(name=lifecycle.TASK_NAME)
def run_job(job_id: str) -> None:
    if not (job := lifecycle.claim(job_id)):
        return
    # A fresh process frees GPU memory, contains a crash in native code, and can simply be ended.
    command = [sys.executable, "-P", "-m", "workers.child", job_id, str(job.attempt)]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as child:
        while not _stopping.is_set() and _still_wanted(job) and child.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                child.wait(_HEARTBEAT_S)
        child.kill()
    # Each of these does nothing if the child recorded its own outcome, or the job was cancelled.
    if _stopping.is_set():
        lifecycle.put_back(job)
    elif child.returncode == -signal.SIGKILL:
        lifecycle.lose(job, "Its process was killed, most likely because memory ran out.")
    else:
        lifecycle.lose(job, "Its process crashed. The server's log has the details.")
    lifecycle.discard_unpublished(job)


def _still_wanted(job: Job) -> bool:
    try:
        return lifecycle.report(job)
    except DatabaseError:  # an outage is no reason to throw the work away
        close_old_connections()
        return True
