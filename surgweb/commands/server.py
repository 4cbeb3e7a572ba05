"""Running the web app."""

from surgweb.commands.arguments import AddCommand, Arguments
from surgweb.terminal import TerminalProgress


def add_commands(command: AddCommand) -> None:
    for name, summary in (
        ("serve", "Start the web app and its workers."),
        ("demo", "Serve, and analyse a synthetic recording."),
    ):
        command(name, _serve, summary).add_argument("--port", type=int, default=8000)


def _serve(arguments: Arguments, _: TerminalProgress) -> None:
    from surgweb.serve import serve

    serve(arguments.port, with_demo=arguments.command == "demo")
