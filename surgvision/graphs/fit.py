"""Whether a model, as its card describes it, fits what it is about to be used on."""

from collections.abc import Iterable
from typing import Any

from surgvision.errors import InputError
from surgvision.graphs.options import GraphTrainOptions
from surgvision.graphs.scenes import Vocabulary, vocabulary_from

Card = dict[str, Any]


def require_words(card: Card, dataset: str, **used: Iterable[str]) -> None:
    """`used` gives the dataset's `tools`, `tissues` or `interactions`."""
    for kind, names in used.items():
        if unknown := sorted(set(names) - set(known := card["vocabulary"][kind])):
            raise InputError(
                f"The model's vocabulary does not fit {dataset}: it does not know "
                f"{', '.join(unknown)}. Its {kind} are {', '.join(known)}."
            )


def require_detector(card: Card, *, is_synthetic: bool) -> None:
    if not card["uses_pixels"]:
        raise InputError(
            "The model has seen no frames, so it cannot find tools. It only works on a dataset, "
            "with given boxes."
        )
    if card["synthetic"] and not is_synthetic:
        raise InputError(
            "The model learnt from synthetic pictures, so it is refused for real ones."
        )


def require_starting_point(
    card: Card, vocabulary: Vocabulary, options: GraphTrainOptions, held_out_cases: Iterable[str]
) -> None:
    earlier = vocabulary_from(card["vocabulary"])
    if not set(earlier.tools) & set(vocabulary.tools):
        raise InputError(
            "The vocabulary of the model to start from does not fit: the dataset has none of its "
            f"tools, which are {', '.join(earlier.tools)}."
        )
    if not card["uses_pixels"]:
        raise InputError("The model to start from has seen no frames, so it has nothing to lend.")
    shaping = ("method",) if options.method == "default" else ("method", "detector", "backbone")
    for name in shaping:
        if card["options"][name] != getattr(options, name):
            raise InputError(f"The model to start from has the {name} {card['options'][name]}.")
    if seen := sorted(set(held_out_cases) & set(card["cases"])):
        raise InputError(
            f"The model to start from has learnt from {seen[0]}, so that cannot be held out."
        )
