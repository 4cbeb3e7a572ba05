"""`serve`: starts the web server and the workers, keeps them running, and sweeps the jobs."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading

import django
from django.core.management import call_command
from django.db import DatabaseError, OperationalError, close_old_connections
from kombu.exceptions import OperationalError as BrokerError

from surgvision.errors import InputError

_SWEEP_EVERY_S = 2
_PATIENCE_S = 10


def serve(port: int, *, with_demo: bool) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "surgweb.settings"
    listener = _listen(port)
    django.setup()
    from apps.demo.pipeline import ensure_demo
    from apps.jobs.models import Job
    from apps.projects.invitations import first_account_path

    _prepare_services()
    if with_demo:
        ensure_demo()
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    roles = [("web", str(listener.fileno())), *(("worker", queue) for queue in Job.Queue.values)]
    processes = {role: _start(role) for role in roles}
    try:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        print(f"surgweb is at {address}/", flush=True)
        if path := first_account_path():
            print(f"Create the first account with this one-time link:\n{address}{path}", flush=True)
        while not stopping.wait(_SWEEP_EVERY_S):
            processes |= {
                role: _start(role) for role, each in processes.items() if each.poll() is not None
            }
            _sweep()
    finally:
        _stop(list(processes.values()))


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError):
        raise InputError(
            f"Port {port} is in use or not allowed. Choose another with --port."
        ) from None


def _prepare_services() -> None:
    from surgweb.celery_app import declare_queues

    try:
        call_command("migrate", verbosity=0, skip_checks=True)
    except OperationalError as error:
        raise InputError(f"The database cannot be used. Check DATABASE_URL. {error}") from None
    try:
        declare_queues()
    except BrokerError as error:
        raise InputError(f"The broker cannot be reached. Check REDIS_URL. {error}") from None


def _start(role: tuple[str, str]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "surgweb.services", *role],
        stdin=subprocess.PIPE,  # see workers.lifeline
        pass_fds=[int(role[1])] if role[0] == "web" else [],
        start_new_session=True,  # Ctrl-C reaches this process alone, which stops the rest in order
        env=os.environ
        | {"C_FORCE_ROOT": "1", "PYTHONWARNINGS": "ignore:You're running the worker"},
    )


def _sweep() -> None:
    from apps.jobs.lifecycle import sweep

    try:
        close_old_connections()
        sweep()
    except DatabaseError as error:
        logging.getLogger(__name__).error("The database is not answering: %s", error)


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    for process in processes:
        try:
            process.wait(_PATIENCE_S)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
