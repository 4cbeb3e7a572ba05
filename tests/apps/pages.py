"""Using forms as a browser does, and running the jobs that they launch."""

from html.parser import HTMLParser

from apps.jobs import lifecycle
from apps.jobs.models import Job
from workers.child import attempt


class _Fields(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self._select = {}, None

    def handle_starttag(self, tag, pairs):
        attributes = dict(pairs)
        if tag == "select":
            self._select = attributes["name"]
        elif tag == "option" and "selected" in attributes:
            self.values[self._select] = attributes["value"]
        elif tag == "input" and attributes.get("type") not in ("checkbox", "file"):
            self.values[attributes.get("name", "")] = attributes.get("value", "")


def submit(person, address, **changes):
    """Sends a page's fields back as they are shown, but for the changes."""
    fields = _Fields()
    fields.feed(person.get(address).text)
    return person.post(address, fields.values | changes)


def run_jobs():
    while waiting := Job.objects.filter(state=Job.State.WAITING).last():
        job = lifecycle.claim(waiting.pk)
        attempt(job.pk, job.attempt)
