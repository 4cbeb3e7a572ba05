"""Running the web app, and sending recordings to one."""

import os
from pathlib import Path
from typing import Any

from surgvision.errors import InputError
from surgweb.commands.arguments import AddCommand, Arguments
from surgweb.terminal import TerminalProgress


def add_commands(command: AddCommand) -> None:
    for name, summary in (
        ("serve", "Start the web app and its workers."),
        ("demo", "Serve, and analyse a synthetic recording."),
    ):
        command(name, _serve, summary).add_argument("--port", type=int, default=8000)

    upload = command("upload", _upload, "Send a recording to a server. It resumes if run again.")
    upload.add_argument("recording", type=Path, help="A folder, a zip or a video.")
    upload.add_argument("--server", required=True, metavar="URL")
    upload.add_argument("--project", required=True, metavar="NAME")
    upload.add_argument("--case", default="", help="A code for the patient, animal or phantom.")
    upload.epilog = "SURGWEB_TOKEN holds a token from your account's page."


def _serve(arguments: Arguments, _: TerminalProgress) -> None:
    from surgweb.serve import serve

    serve(arguments.port, with_demo=arguments.command == "demo")


def _upload(arguments: Arguments, progress: TerminalProgress) -> Any:
    from surgweb.client import upload

    if not (token := os.environ.get("SURGWEB_TOKEN", "").strip()):
        raise InputError("Set SURGWEB_TOKEN to a token from your account's page on the server.")
    return upload(
        arguments.recording, arguments.server, token, arguments.project, arguments.case, progress
    )
