"""Moments joined into episodes, and the time that each tool spent on each interaction."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path

from surgvision.evaluation.tables import write_csv
from surgvision.graphs.moments import Moment, Status, slot

TIMELINE = "timeline.csv"


@dataclass
class Episode:
    tool: str
    number: int
    interaction: str | None  # None where it is unknown; a best guess where it is uncertain
    status: Status
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Total:
    tool: str
    number: int
    interaction: str
    episodes: int  # of reviewed or predicted time
    reviewed_s: float
    predicted_s: float
    uncertain_s: float
    target: str | None  # the commonest

    @property
    def stated_s(self) -> float:
        return self.reviewed_s + self.predicted_s


def corrected(predicted: Sequence[Moment], marks: Sequence[Moment], step_s: float) -> list[Moment]:
    """A mark stands in for the prediction of its time, which fills in what it leaves unknown."""
    by_slot = {slot(each.time_s, step_s): each for each in predicted}

    def filled(mark: Moment) -> Moment:
        guess = by_slot.get(slot(mark.time_s, step_s), mark)
        things = (
            replace(guess.thing(each.lane) or each, box=each.box)
            if each.status == "unknown"
            else each
            for each in mark.things
        )
        return replace(mark, things=tuple(things))

    marked = {slot(each.time_s, step_s) for each in marks}
    kept = (moment for number, moment in by_slot.items() if number not in marked)
    return sorted(chain(kept, map(filled, marks)), key=lambda each: each.time_s)


def spans(
    moments: Iterable[Moment], step_s: float, end_s: float, from_s: float = 0
) -> Iterator[tuple[Moment, float, float]]:
    """The start and end of the time that each moment stands for: its slot, or its share of it.

    Time that no moment stands for is unknown.
    """
    covered_s = from_s
    for moment, following in pairwise(chain(moments, [None])):
        assert moment
        number = slot(moment.time_s, step_s)
        shares = following and slot(following.time_s, step_s) == number
        start_s = max(covered_s, number * step_s)
        covered_s = following.time_s if following and shares else (number + 1) * step_s
        covered_s = max(covered_s, start_s)
        yield moment, round(start_s, 3), round(min(covered_s, end_s), 3)


def episodes(
    moments: Iterable[Moment], step_s: float, end_s: float, from_s: float = 0
) -> list[Episode]:
    """A tool that does two things at once is in two episodes."""
    found: list[Episode] = []
    latest: dict[tuple[object, ...], Episode] = {}
    for moment, start_s, until_s in spans(moments, step_s, end_s, from_s):
        for tool in (each for each in moment.things if each.kind == "tool"):
            for act in tool.acts or [None]:
                key = (tool.name, tool.number, act, tool.status)
                if key in latest and latest[key].end_s == start_s:
                    latest[key].end_s = until_s
                else:
                    latest[key] = Episode(*key, start_s, until_s)
                    found.append(latest[key])
    return found


def totals(
    moments: Sequence[Moment], step_s: float, end_s: float, from_s: float = 0
) -> list[Total]:
    """By tool, and within a tool the longest first."""
    seconds: dict[tuple[str, int, str], dict[str, float]] = defaultdict(lambda: defaultdict(float))
    counts = Counter[tuple[str, int, str]]()
    ends_s: dict[tuple[str, int, str], float] = {}
    for each in episodes(moments, step_s, end_s, from_s):
        if each.interaction:
            key = (each.tool, each.number, each.interaction)
            seconds[key][each.status] += each.end_s - each.start_s
            if each.status != "uncertain":  # reviewing part of an episode does not split it
                counts[key] += ends_s.get(key) != each.start_s
                ends_s[key] = each.end_s
    targets: dict[tuple[str, int, str], Counter[str | None]] = defaultdict(Counter)
    for tool in (thing for moment in moments for thing in moment.things):
        for act in tool.acts:
            targets[tool.name, tool.number, act][tool.target] += 1
    return [
        Total(
            *key,
            counts[key],
            round(times["reviewed"], 3),
            round(times["predicted"], 3),
            round(times["uncertain"], 3),
            targets[key].most_common(1)[0][0],
        )
        for key, times in sorted(seconds.items(), key=lambda x: (x[0][:2], -sum(x[1].values())))
    ]


def compared(
    moments: Iterable[Moment], others: Iterable[Moment], step_s: float
) -> Iterator[tuple[float, list[str]]]:
    """The start of each slot that both cover, and the tools on which they differ there.

    Tools are compared by name, since two sources may number them differently.
    """

    def acts(moment: Moment, name: str) -> list[tuple[str, ...]]:
        return sorted(each.acts for each in moment.things if each.name == name)

    by_slot = {slot(each.time_s, step_s): each for each in others}
    for number, moment in {slot(each.time_s, step_s): each for each in moments}.items():
        if other := by_slot.get(number):
            tools = [each for each in moment.things + other.things if each.kind == "tool"]
            names = {each.name for each in tools} - {each.name for each in tools if not each.acts}
            yield number * step_s, sorted(n for n in names if acts(moment, n) != acts(other, n))


def write_timeline(path: Path, by_sequence: Iterable[tuple[str, list[Episode]]]) -> None:
    header = ["sequence", "tool", "number", "interaction", "status", "start_s", "end_s"]
    rows = ([name, *vars(each).values()] for name, found in by_sequence for each in found)
    write_csv(path, header, rows)
