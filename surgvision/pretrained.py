"""Pretrained weights, fetched by name from the Hugging Face hub on first use."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from surgvision.errors import InputError


@contextmanager
def fetching(name: str) -> Iterator[None]:
    logging.getLogger("timm").setLevel(logging.ERROR)  # it warns about the classifier we leave out
    try:
        yield
    except OSError as error:
        raise InputError(
            f"The pretrained weights {name} could not be downloaded from huggingface.co. Connect "
            "this machine to the internet for one run, or copy the Hugging Face cache from a "
            "machine that has them and point HF_HOME at it."
        ) from error
