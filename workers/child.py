"""The process that does one attempt at one job: `python -m workers.child JOB ATTEMPT`."""

import logging
import os
import sys

import django

from surgvision.errors import InputError
from workers.lifeline import when_parent_ends


def attempt(job_id: str, number: int) -> None:
    from django.conf import settings

    from apps.jobs import lifecycle
    from apps.jobs.models import Job
    from workers.progress import JobProgress
    from workers.steps import STEPS

    job = Job.objects.get(pk=job_id)
    job.attempt = number
    try:
        job.require_inputs()
        lifecycle.succeed(job, STEPS[job.task](job, JobProgress(job)))
    except InputError as error:
        lifecycle.fail(job, str(error).replace(f"{settings.DATA_DIR}/", ""))
    except OSError as error:
        logging.exception("Job %s failed", job_id)
        lifecycle.fail(job, f"A file could not be read or written: {error.strerror or error}.")
    except Exception as error:
        logging.exception("Job %s failed", job_id)
        lifecycle.fail(
            job, f"An unexpected {type(error).__name__}. The server's log has the details."
        )


if __name__ == "__main__":
    when_parent_ends(lambda: os._exit(1))
    os.nice(5)  # pages stay quick while a job takes every core
    django.setup()
    attempt(sys.argv[1], int(sys.argv[2]))
