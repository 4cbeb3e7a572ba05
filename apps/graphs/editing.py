"""Saving what someone marks."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from uuid import UUID

from django.db import transaction
from pydantic import BaseModel, ConfigDict, Field

from apps.graphs.models import MARK_STEP_S, Edit, Marking
from apps.graphs.reading import Reading
from apps.projects.models import User
from surgvision.errors import InputError
from surgvision.formats.frames import size_with_area
from surgvision.graphs.marking import carried, checked, lasting
from surgvision.graphs.moments import Moment, Thing, slot
from surgvision.graphs.sampling import proxy_frames
from surgvision.proxy import PROXY

LONGEST_CARRY_S = 20
_FLOW_AREA = 400 * 300


class Overtaken(InputError):
    """Someone else has marked the same time since this page was loaded."""


class Change(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    frame: int = Field(ge=0)
    things: list[Thing] = Field(max_length=50)
    lasting_s: float = Field(0, ge=0, le=3600)
    lane: tuple[str, int] | None = None  # the tool whose interaction lasts
    seen: int = Field(0, ge=0, lt=2**31)  # the latest edit that its author has seen
    result: UUID | None = None  # that is being corrected


def save(marking: Marking, change: Change, shown: Reading, author: User) -> Edit:
    times_s, (width, height) = marking.times_s(), marking.recording.facts["size"]
    if change.frame >= len(times_s):
        raise InputError(f"The video has no frame {change.frame}.")
    things = checked(change.things, marking.dataset.vocabulary, (width, height))
    moments = [edit := Moment(change.frame, float(times_s[change.frame]), things)]
    last_s = edit.time_s + change.lasting_s

    def carry(moment: Moment) -> Iterable[Moment]:
        last = int(times_s.searchsorted(min(last_s, edit.time_s + LONGEST_CARRY_S), "right")) - 1
        size = size_with_area((width, height), _FLOW_AREA, 2)
        proxy = marking.recording.proxy_folder / PROXY
        frames = proxy_frames(proxy, times_s, edit.frame, last, size)
        return carried(moment, frames, (width, height), shown.step_s)

    if change.lasting_s:
        first, last = (slot(each, shown.step_s) for each in (edit.time_s, min(last_s, times_s[-1])))
        stretch: dict[int, list[Moment]] = {number: [] for number in range(first + 1, last + 1)}
        for each in shown.moments:
            stretch.get(slot(each.time_s, shown.step_s), []).append(each)
        moments += lasting(edit, change.lane, stretch, carry, shown.step_s)
    with transaction.atomic():
        Marking.objects.select_for_update().get(pk=marking.pk)
        _require_first(marking, moments, change.seen, author)
        return _add(marking, moments, author)


def undo(marking: Marking, author: User) -> Edit:
    if not (latest := marking.edits.filter(author=author, is_undone=False).last()):
        raise InputError("You have nothing to undo on this recording.")
    latest.is_undone = True
    latest.save(update_fields=["is_undone"])
    return latest


@transaction.atomic
def add_boxes(marking: Marking, moments: Sequence[Moment]) -> None:
    """Model-labelled boxes, for the times that nobody has marked."""
    dataset, taken = marking.dataset, _slots(marking.moments)
    names = tuple(thing.name for moment in moments for thing in moment.things)
    dataset.add_words(replace(dataset.vocabulary, tools=names))
    _add(marking, [each for each in moments if slot(each.time_s, MARK_STEP_S) not in taken], None)


def _add(marking: Marking, moments: Sequence[Moment], author: User | None) -> Edit:
    return marking.edits.create(author=author, moments=list(map(asdict, moments)))


def _require_first(marking: Marking, moments: Sequence[Moment], seen: int, author: User) -> None:
    for edit in marking.edits.filter(pk__gt=seen, is_undone=False).exclude(author=author):
        if _slots(edit.signed_moments()) & _slots(moments):
            raise Overtaken(
                f"{edit.author or 'A job'} has just marked this part too, so yours is not saved. "
                "Look at theirs, and save again if yours should replace it."
            )


def _slots(moments: Iterable[Moment]) -> set[int]:
    return {slot(each.time_s, MARK_STEP_S) for each in moments}
