"""A recording's tracked ultrasound probe."""

from surgvision.formats.tracker_log import read_log
from surgvision.formats.transform import read_transform
from surgvision.geometry.ultrasound import TrackedProbe
from surgvision.recording import Recording


def open_probe(recording: Recording) -> TrackedProbe | None:
    manifest = recording.manifest
    if not (manifest.probe and manifest.tracker_log):
        return None
    log = read_log(recording.folder / manifest.tracker_log, manifest.mapping)
    probe_from_image = read_transform(recording.folder / manifest.probe.image_to_probe, rigid=False)
    return TrackedProbe(log.sensor(manifest.probe.sensor), probe_from_image)
