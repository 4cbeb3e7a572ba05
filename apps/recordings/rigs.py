"""A rig's files, on their way in and out. A recording gets copies, so later edits never move it."""

import posixpath
from pathlib import Path
from typing import Any

from apps.projects.models import Project
from apps.recordings.files import RecordingFiles
from apps.recordings.models import Recording, Rig
from surgvision.formats.archive import confined
from surgvision.formats.camera_file import camera_files, read_camera
from surgvision.formats.manifest import RIG, Setup, read_setup
from surgvision.formats.transform import read_transform

IN_RECORDING = "rig"


def usable(project: Project) -> list[Rig]:
    return [rig for rig in project.rigs.all() if rig.is_complete]


def save_setup(rig: Rig, setup: Setup) -> None:
    """Refuses one whose calibrations cannot be read."""
    folder = rig.files.folder
    for name in setup.calibration_files:
        confined(name)
    if setup.camera:
        read_camera(folder / setup.camera)
    if setup.scope:
        read_transform(folder / setup.scope.hand_eye)
    if setup.probe:
        read_transform(folder / setup.probe.image_to_probe, rigid=False)
    rig.facts = setup.model_dump(exclude_defaults=True)
    rig.save()


def take_in_files(rig: Rig) -> None:
    """A rig.toml among them describes a rig that has no description yet."""
    rig.files.unpack_archives(apart=True)
    described = [name for name in rig.files.names() if posixpath.basename(name) == RIG]
    if described and not rig.facts:
        setup = read_setup(rig.files.folder / described[0])
        save_setup(rig, Setup(**setup.seen_from_outside(posixpath.dirname(described[0]))))


def from_recording(recording: Recording, name: str) -> Rig:
    setup = Setup(**recording.files.require_manifest().seen_from_outside(""))
    rig = Rig(project=recording.project, name=name)
    for each, path in calibration_files(setup, recording.files).items():
        rig.files.take(path, each)
    save_setup(rig, setup)
    return rig


def lend(rig: Rig, files: RecordingFiles) -> dict[str, Any]:
    """Copies the rig among a recording's files, and returns its facts for the manifest."""
    for name, path in calibration_files(rig.setup, rig.files).items():
        files.take(path, f"{IN_RECORDING}/{name}")
    return rig.setup.seen_from_outside(IN_RECORDING)


def calibration_files(setup: Setup, files: RecordingFiles) -> dict[str, Path]:
    paths = [files.folder / name for name in setup.calibration_files]
    paths += camera_files(files.folder / setup.camera) if setup.camera else []
    return {path.relative_to(files.folder).as_posix(): path for path in paths if path.is_file()}
