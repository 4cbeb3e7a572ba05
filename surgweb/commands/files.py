"""Reading a lab's files."""

from pathlib import Path
from typing import Any

from surgweb.commands.arguments import AddCommand, Arguments
from surgweb.terminal import TerminalProgress


def add_commands(command: AddCommand) -> None:
    command("inspect", _inspect, "Show how a file is understood.").add_argument("file", type=Path)


def _inspect(arguments: Arguments, _: TerminalProgress) -> Any:
    from surgvision.formats.inspection import inspect

    return inspect(arguments.file)
