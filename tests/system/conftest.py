import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.installation import wait_until
from tests.needs import program


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def postgres_url():
    tools = program("initdb", also_in=Path("/usr/lib/postgresql").glob("*/bin")).parent
    user, port = "postgres" if os.geteuid() == 0 else None, free_port()  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(tool, *arguments):
            command = [tools / tool, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=surgweb", "--auth=trust", "--encoding=UTF8", "--no-sync")
        run("pg_ctl", "start", "-o", f"-p {port} -h 127.0.0.1 -k {folder}")
        yield f"postgres://surgweb@127.0.0.1:{port}/postgres"
        run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture
def redis_url(tmp_path):
    port = free_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        wait_until(lambda: "eady to accept" in server.stdout.readline(), seconds=20)
        yield f"redis://127.0.0.1:{port}"
        server.terminate()
