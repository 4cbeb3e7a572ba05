"""Every change of a job's state. Each is a conditional UPDATE, so that a race has one winner."""

import logging
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import Any

import celery
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from apps.jobs.models import Job, JobInput, Output
from apps.projects.models import NAME_LENGTH, Notice, Owned, User
from surgvision.options import Options

TASK_NAME = "run_job"
SILENCE = timedelta(seconds=30)
RESEND_AFTER = timedelta(seconds=30)
MOST_LOST_ATTEMPTS = 3
Publish = Callable[[], object]
State = Job.State
_launched: ContextVar[list[Job]] = ContextVar("launched")


@transaction.atomic
def launch(
    task: str,
    name: str,
    inputs: Sequence[Owned],
    options: Options,
    user: User | None,
    after: Sequence[Job] = (),
    queue: Job.Queue = Job.Queue.GPU,
) -> Job:
    """The job waits for `after`, and for the jobs that have yet to make its inputs."""
    project = inputs[0].project
    assert all(each.project == project for each in inputs)
    job = Job.objects.create(
        project=project,
        name=name[:NAME_LENGTH],
        task=task,
        queue=queue,
        options=options.model_dump(),
        launched_by=user,
    )
    JobInput.objects.bulk_create(
        JobInput(job=job, kind=each._meta.label, object_id=each.pk) for each in inputs
    )
    job.after.set(
        [*after, *(each.job for each in inputs if isinstance(each, Output) and each._state.adding)]
    )
    transaction.on_commit(send_due)
    _launched.get([]).append(job)
    return job


@contextmanager
def noting_launches() -> Iterator[list[Job]]:
    jobs: list[Job] = []
    earlier = _launched.set(jobs)
    try:
        yield jobs
    finally:
        _launched.reset(earlier)


def send_due() -> None:
    """Sends what can start. A lost message looks like a long wait, so those are sent again."""
    now = timezone.now()
    for job in (
        _startable()
        .filter(Q(sent_at=None) | Q(sent_at__lt=now - RESEND_AFTER))
        .order_by("created_at")
    ):
        try:
            celery.current_app.send_task(TASK_NAME, [str(job.pk)], queue=job.queue, retry=False)
        except Exception as error:  # whatever the broker's trouble, the next sweep tries again
            logging.getLogger(__name__).error("Jobs cannot be sent to the broker: %s", error)
            return
        Job.objects.filter(pk=job.pk, attempt=job.attempt).update(sent_at=now)


@transaction.atomic
def claim(job_id: str) -> Job | None:
    now = timezone.now()
    is_ours = (
        _startable()
        .filter(pk=job_id)
        .update(
            state=State.RUNNING,
            attempt=F("attempt") + 1,
            started_at=now,
            heartbeat_at=now,
            stage="Starting",
        )
    )
    return Job.objects.get(pk=job_id) if is_ours else None


def report(job: Job, **progress: Any) -> bool:
    """A heartbeat. False if this attempt no longer holds the job."""
    return bool(_held(job).update(heartbeat_at=timezone.now(), **progress))


@transaction.atomic
def succeed(job: Job, publish: Publish) -> None:
    if _end(_held(job), State.SUCCEEDED, fraction=1):
        publish()
        job.write_log("Done.")
        if not job.followers.exists():  # one notice for a chain
            _tell(job, "is done")
        transaction.on_commit(send_due)


@transaction.atomic
def fail(job: Job, reason: str) -> None:
    if _end(_held(job), State.FAILED, reason=reason):
        job.write_log(f"Failed. {reason}")
        _tell(job, "has failed")
        _cancel_stranded()


def put_back(job: Job) -> None:
    if _wait_again(_held(job)):
        job.write_log("Paused, because the app is stopping.")


def lose(job: Job, cause: str) -> None:
    """The attempt ended without saying how."""
    if job.lost_attempts + 1 >= MOST_LOST_ATTEMPTS:
        fail(job, f"Stopped {MOST_LOST_ATTEMPTS} times. {cause}")
    elif _wait_again(_held(job), lost_attempts=F("lost_attempts") + 1):
        job.write_log(f"{cause} Trying again.")
        send_due()


@transaction.atomic
def cancel(job: Job) -> None:
    if _end(Job.objects.filter(pk=job.pk, state__in=Job.ACTIVE), State.CANCELLED):
        job.write_log("Cancelled.")
        _cancel_stranded()


@transaction.atomic
def retry(job: Job) -> None:
    """Also retries the stopped jobs that it is chained to, since neither is of use alone."""
    if job.is_stopped:
        stopped = Job.objects.filter(
            pk__in=[each.pk for each in job.chain()], state__in=Job.STOPPED
        )
        _wait_again(stopped, lost_attempts=0)
        transaction.on_commit(send_due)


def sweep() -> None:
    for job in Job.objects.filter(state=State.RUNNING, heartbeat_at__lt=timezone.now() - SILENCE):
        lose(job, "Its worker stopped answering.")
    _cancel_stranded()
    send_due()


def discard_unpublished(job: Job) -> None:
    """Removes what this attempt and earlier ones left behind, unless it is the job's output."""
    now = Job.objects.get(pk=job.pk)
    for number in range(1, job.attempt + 1):
        if (now.state, now.attempt) != (State.SUCCEEDED, number):
            for folder in [
                job.folder / f"attempt-{number}",
                *job.folder.glob(f".attempt-{number}.*"),
            ]:
                shutil.rmtree(folder, ignore_errors=True)


def _tell(job: Job, news: str) -> None:
    if job.launched_by:
        Notice.send(job.launched_by, job, f"“{job}” {news}.")


def _startable() -> QuerySet[Job]:
    return Job.objects.filter(state=State.WAITING).exclude(
        after__state__in=[*Job.ACTIVE, *Job.STOPPED]
    )


def _held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, state=State.RUNNING, attempt=job.attempt)


def _end(jobs: QuerySet[Job], state: Job.State, **fields: Any) -> int:
    return jobs.update(state=state, ended_at=timezone.now(), stage="", seconds_left=None, **fields)


def _wait_again(jobs: QuerySet[Job], **fields: Any) -> int:
    cleared = {"sent_at": None, "ended_at": None, "seconds_left": None, "stage": "", "reason": ""}
    return jobs.update(state=State.WAITING, fraction=0, **cleared, **fields)


def _cancel_stranded() -> None:
    stranded = Job.objects.filter(state=State.WAITING, after__state__in=Job.STOPPED)
    while _end(stranded, State.CANCELLED, reason="A step before this one did not finish."):
        pass
