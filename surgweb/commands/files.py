"""Reading a lab's files."""

from pathlib import Path
from typing import Any

from surgweb.commands import calibration, exchange
from surgweb.commands.arguments import AddCommand, Arguments
from surgweb.terminal import TerminalProgress


def add_commands(command: AddCommand) -> None:
    inspect = command("inspect", _inspect, "Show how a file is understood.")
    inspect.add_argument("file", type=Path)
    inspect.add_argument("--mapping", type=Path, help="A TOML file that maps a table's columns.")
    calibration.add_commands(command)
    exchange.add_commands(command)


def _inspect(arguments: Arguments, _: TerminalProgress) -> Any:
    from surgvision.formats.inspection import inspect

    return inspect(arguments.file, arguments.mapping)
