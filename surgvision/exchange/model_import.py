"""`import-model`: a model from another installation, checked before it is accepted."""

import zipfile
import zlib
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field
from safetensors import SafetensorError

from surgvision.errors import InputError
from surgvision.formats.model_file import MAX_MODEL_BYTES, unpack_model
from surgvision.formats.sections import Name, checked
from surgvision.formats.text import require_file
from surgvision.output import CARD, new_folder, read_report


class _Card(BaseModel):
    """What every page and command expects of a card."""

    kind: Literal["segmenter", "graph_model"]
    cases: list[Name] = Field(max_length=10_000)
    synthetic: bool = Field(strict=True)
    input_area: int = Field(1024, ge=1024, le=4096 * 4096, strict=True)


def import_model(path: Path, out: Path) -> dict[str, Any]:
    """Returns the card, once the weights have loaded into the network that it names."""
    require_file(path, MAX_MODEL_BYTES)
    with new_folder(out) as folder:
        try:
            unpack_model(path, folder)
            card = read_report(folder, CARD)
            _load(folder, checked(_Card, card, CARD).kind, card)
        except InputError as error:
            cause = str(error).replace(f"{folder}/", "")
        except (zipfile.BadZipFile, zlib.error, EOFError, SafetensorError, RecursionError):
            cause = "It is damaged, or another kind of file."
        except (KeyError, TypeError, ValueError, RuntimeError):
            cause = "Its weights and its card do not make a network that this version knows."
        else:
            return card
        raise InputError(f"{path.name} is not a model that surgweb exported. {cause}")


def _load(folder: Path, kind: str, card: dict[str, Any]) -> None:
    if kind == "graph_model":
        from surgvision.graphs.storage import load_model

        load_model(folder)
    else:  # the ONNX graph is made here, since one from elsewhere could name other files
        from surgvision.segmentation.export import load_network, save_network
        from surgvision.segmentation.model import Model

        save_network(load_network(Model(folder, card)).get_submodule("network"), folder)
