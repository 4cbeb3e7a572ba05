import re
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil

from tests.installation import UUID, Installation, wait_until

CHECKOUT = Path(__file__).parents[2]


def all_end(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return wait_until(lambda: all(map(is_gone, processes)), seconds=30)


def test_an_analysis_survives_a_cancel_a_killed_process_and_a_restart(installation, recording):
    app = installation
    app.sign_up()
    uploaded = app.upload(recording)
    steps = app.post(f"{app.project}launch/analyse/", recordings=uploaded, effort=0.3, minutes=0.4)
    labelling = steps.removesuffix("?follow")

    app.wait_for(labelling, "Loading the networks")
    [child] = app.children(job_id := re.search(UUID, labelling)[0])
    app.post(f"{labelling}cancel/")
    assert all_end([child])
    app.post(f"{labelling}retry/")
    wait_until(lambda: app.children(job_id))[0].kill()
    app.wait_for(labelling, "Trying again")

    [checkpoint] = wait_until(
        lambda: app.wait_for(steps, "Log") and list(app.data.glob("jobs/*/checkpoint"))
    )
    processes = app.children()
    app.stop()
    assert app.process.returncode == 0
    assert all_end(processes)
    app.start()

    result = re.search(f"/results/{UUID}/", app.wait_for(steps, "Open Tracks of"))[0]
    assert "Resumed at step" in app.get(f"/jobs/{checkpoint.parent.name}/")
    assert "Dissector" in app.get(f"{result}tracks.csv")
    wait_until(lambda: len(list(app.data.glob("jobs/*/*attempt*"))) == 4, seconds=10)
    for web in app.children("surgweb.services web"):
        assert not any("torch" in mapped.path for mapped in web.memory_maps())


def test_nothing_outlives_a_killed_app(installation):
    installation.sign_up()
    installation.wait_for(installation.post(f"{installation.project}demo/"), "Painting")
    processes = installation.children()
    installation.process.kill()
    assert len(processes) == 5
    assert all_end(processes)


def test_the_wheel_serves_the_demo_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=CHECKOUT,
        check=True,
    )
    [wheel], site = tmp_path.glob("*.whl"), tmp_path / "site"
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            "install",
            "-q",
            "--no-deps",
            "--no-index",
            "--target",
            site,
            wheel,
        ],
        check=True,
    )
    tops = {name.split("/")[0].split("-")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert tops == {"apps", "surgvision", "surgweb", "workers"}
    with Installation(
        tmp_path / "data", [site / "bin/surgweb", "demo"], PYTHONPATH=str(site)
    ) as app:
        app.sign_up()
        (site / "surgweb/frontend/icon.svg").write_bytes(
            b" " * (site / "surgweb/frontend/icon.svg").stat().st_size
        )
        assert app.get("/static/icon.svg").isspace(), "it came from the checkout"
        assert "Synthetic recording" in app.wait_for(app.project, ">Ready<")
        assert app.get(f"{app.project}jobs/").count('href="/jobs/') == 8
