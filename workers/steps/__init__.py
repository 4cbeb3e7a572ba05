"""What each kind of job does: one call into the library, and the rows that publish its output.

A step returns a function that writes those rows. It runs only if the attempt still holds the job.
The library is imported inside each step, so that a job loads only what it uses.
"""

from collections.abc import Callable

from apps.jobs.lifecycle import Publish
from apps.jobs.models import Job
from surgvision.progress import Progress
from workers.steps import exchange, graphs, recordings, sharing, tracking

STEPS: dict[str, Callable[[Job, Progress], Publish]] = {
    **recordings.STEPS,
    **tracking.STEPS,
    **graphs.STEPS,
    **exchange.STEPS,
    **sharing.STEPS,
}
