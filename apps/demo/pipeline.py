"""A synthetic project that goes through the real jobs."""

from django.db import transaction

from apps.jobs.models import Job
from apps.projects.models import Project, User
from apps.recordings.models import Recording
from apps.results.pipelines import analyse
from surgvision.options import LabelOptions, TrainOptions

DEMO_PROJECT = "Synthetic demo"
_DEMO_LABELLING, _DEMO_TRAINING = LabelOptions(effort=0.6), TrainOptions(minutes=1)


@transaction.atomic
def demo(project: Project, user: User | None) -> Job:
    recording = Recording.objects.create(project=project, name="Synthetic recording")
    first = recording.start_check(user, "synthesise")
    analyse([recording], _DEMO_LABELLING, _DEMO_TRAINING, user)
    return first


@transaction.atomic
def ensure_demo() -> None:
    """One demo project for the installation, open to every account that exists."""
    if not Job.objects.filter(task="synthesise").exists():
        project = Project.objects.create(name=DEMO_PROJECT)
        project.members.set(User.objects.all())
        demo(project, None)
