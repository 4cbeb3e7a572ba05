"""Opening a graph dataset in any of its layouts."""

from collections.abc import Sequence
from pathlib import Path

from surgvision.errors import InputError
from surgvision.formats import cholect50, endovis
from surgvision.formats.graph_files import members
from surgvision.graphs.scenes import GraphDataset

_PROBLEMS_SHOWN = 10


def read_graph_dataset(path: Path, *, skip_broken: bool = False) -> GraphDataset:
    files, name = members(path), path.resolve().stem
    if any(map(endovis.is_label, files)):
        dataset = endovis.read_endovis(name, files)
    elif any(map(cholect50.is_label, files)):
        dataset = cholect50.read_cholect50(name, files)
    else:
        raise InputError(
            f"{path} is not a graph dataset. It has neither seq_N/xml/*.xml, as EndoVis 2018 does, "
            "nor labels/VIDnn.json, as CholecT50 does."
        )
    if dataset.problems and not (skip_broken and dataset.sequences):
        more = len(dataset.problems) - _PROBLEMS_SHOWN
        lines = [*dataset.problems[:_PROBLEMS_SHOWN], *([f"And {more} more."] if more > 0 else [])]
        raise InputError(
            "\n".join([*lines, "Mend these, or use --skip-broken to go on without them."])
        )
    return dataset


def sequences_named(dataset: GraphDataset, names: Sequence[str]) -> list[str]:
    known = {name.casefold(): name for name in dataset.sequences}
    if unknown := [name for name in names if name.casefold() not in known]:
        raise InputError(
            f"{dataset.name} has no sequence {unknown[0]}. It has {', '.join(dataset.sequences)}."
        )
    return list(dict.fromkeys(known[name.casefold()] for name in names))
