"""Test data on the command line. A lock is a file in the data's folder, so it travels with it."""

from collections.abc import Iterable
from pathlib import Path

from surgvision.errors import InputError
from surgweb.commands.arguments import AddCommand, Arguments
from surgweb.terminal import TerminalProgress

LOCK = "locked-as-test-data.txt"


def add_commands(command: AddCommand) -> None:
    lock = command(
        "lock", _lock, "Keep a case's folders for testing, so that nothing learns from them."
    )
    lock.add_argument(
        "folders", type=Path, nargs="+", help="Recordings, or folders with images/ and masks/."
    )
    lock.add_argument("--unlock", action="store_true", help="Let them teach again.")


def require_unlocked(data: Iterable[Path]) -> None:
    """Refuses a locked folder, and labels that were made from one."""
    from surgvision.labelling.folder import Labels, is_labels

    for folder in data:
        sources = Labels(folder).source_folders() if is_labels(folder) else []
        if locked := next((each for each in (folder, *sources) if (each / LOCK).exists()), None):
            raise InputError(
                f"{locked.resolve()} is locked as test data, so nothing may learn from {folder} or "
                "be tuned on it. Leave it out, or undo that with `lock --unlock`."
            )


def _lock(arguments: Arguments, _: TerminalProgress) -> None:
    if absent := [each for each in arguments.folders if not each.is_dir()]:
        raise InputError(f"{absent[0]} is not a folder. Give the recording's folder.")
    for folder in arguments.folders:
        if arguments.unlock:
            (folder / LOCK).unlink(missing_ok=True)
        else:
            (folder / LOCK).write_text("surgweb does not train or tune on this data.\n")
