"""`import-annotations`: outlines from another tool, as data that `train` learns from."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from surgvision.arrays import Mask
from surgvision.errors import InputError
from surgvision.exchange.options import AnnotationOptions
from surgvision.formats.annotations import AnnotatedImage, Annotations, read_annotations
from surgvision.formats.frame_folder import FrameFolder
from surgvision.formats.images import ImageFolder, read_image, write_mask
from surgvision.formats.manifest import MANIFEST
from surgvision.formats.video import Video
from surgvision.output import new_folder, sha256, write_report
from surgvision.progress import SILENT, Progress
from surgvision.recording import open_recording
from surgvision.tracking.fusion import Tip
from surgvision.tracking.poses import Pose, pose_of
from surgvision.tracking.tracked import TrackedFrame
from surgvision.tracking.writer import MASKS, write_tracks

Marked = dict[str, AnnotatedImage]


def import_annotations(
    path: Path,
    source: Path,
    out: Path,
    options: AnnotationOptions = AnnotationOptions(),
    progress: Progress = SILENT,
    *,
    case: str | None = None,
) -> dict[str, Any]:
    """`source` is the recording, video or folder of images that was annotated."""
    annotations = read_annotations(path)
    if not annotations.has_outlines:
        raise InputError(f"{path.name} holds no outlines. A segmenter cannot learn from boxes.")
    facts = {"imported": {"file": path.name, "format": annotations.format}}
    with new_folder(out) as folder:
        if source.is_dir() and not (source / MANIFEST).is_file():
            count = _with_images(annotations, ImageFolder(source), folder, options, progress)
            return write_report(folder, "images", facts | {"frames": count})
        video, origin = _open(source, out)
        numbers = [f"{index:06d}" for index in range(len(video))]
        names = dict(zip(_file_stems(video) or numbers, numbers, strict=True))
        if len(annotations.named(names)) < len(annotations.named(numbers)):
            names = dict(zip(numbers, numbers, strict=True))
        marked = {
            names[name]: image for name, image in _marked(annotations, list(names), options).items()
        }
        tracked = _tracked(annotations, marked, video, progress)
        found = write_tracks(folder, tracked, annotations.labels, masks=True)
        del found["motion"]  # the outlined frames are seldom neighbours
        return write_report(
            folder, "labels", found | origin | facts | {"case": case or origin["case"]}
        )


def _file_stems(video: Video) -> list[str]:
    """Frames that came as files were annotated under their names, which may not count from 0."""
    first, *others = video.parts
    return (
        [path.stem for path in first.paths] if isinstance(first, FrameFolder) and not others else []
    )


def _marked(annotations: Annotations, stems: list[str], options: AnnotationOptions) -> Marked:
    marked = annotations.matching(stems)
    if len(marked) < len(annotations.images):
        placed = {id(image) for image in marked.values()}
        for image in annotations.images:
            if id(image) not in placed and image.regions():
                raise InputError(
                    f"{annotations.name} outlines {image.name}, which is none of the frames "
                    f"{stems[0]} to {stems[-1]}. Check that it belongs to them, and counts from 0."
                )
    keeps_empty = options.keep_empty or annotations.format == "masks"
    return {stem: image for stem, image in marked.items() if keeps_empty or image.regions()}


def _with_images(
    annotations: Annotations,
    images: ImageFolder,
    folder: Path,
    options: AnnotationOptions,
    progress: Progress,
) -> int:
    paths = {path.stem: path for path in images.paths}
    marked = _marked(annotations, list(paths), options)
    for name in ("images", MASKS):
        (folder / name).mkdir()
    for stem in progress.stage("Filling the outlines", 0, 1).over(marked, len(marked)):
        height, width, _ = read_image(paths[stem]).shape
        write_mask(folder / MASKS / f"{stem}.png", annotations.mask(marked[stem], (width, height)))
        shutil.copyfile(paths[stem], folder / "images" / paths[stem].name)
    return len(marked)


def _open(source: Path, out: Path) -> tuple[Video, dict[str, Any]]:
    """The video, and what a report of labels says about where it came from."""
    if source.is_dir():
        recording = open_recording(source, with_log=False)
        video, inputs = recording.video, recording.input_hashes()
        facts = {"case": recording.case, "synthetic": recording.manifest.synthetic}
    else:
        video, inputs = Video(source), {source.name: sha256(source)}
        facts = {"case": source.stem, "synthetic": False}
    return video, facts | {
        "video": str(video.path.resolve()),
        "video_from_here": os.path.relpath(video.path.resolve(), out.resolve()),
        "size": video.size,
        "inputs": inputs,
        "videos": [content for name, content in inputs.items() if name != MANIFEST],
    }


def _tracked(
    annotations: Annotations, marked: Marked, video: Video, progress: Progress
) -> Iterator[TrackedFrame]:
    for frame in progress.stage("Filling the outlines", 0, 1).over(video.frames(), len(video)):
        if frame.stem in marked:
            poses = dict(_poses(annotations.mask(marked[frame.stem], frame.size)))
            yield TrackedFrame(frame, poses, dict.fromkeys(poses, Tip("seen")), None)


def _poses(mask: Mask) -> Iterator[tuple[int, Pose]]:
    """A tool comes in from the edge, so its tip is the end that points inwards."""
    size = (mask.shape[1], mask.shape[0])
    for value in np.unique(mask[mask > 0]).tolist():
        pixels = (mask == value).view(np.uint8) * 255
        x, y, width, height = cv2.boundingRect(pixels)
        inwards = np.divide(size, 2) - [x + width / 2, y + height / 2]
        if pose := pose_of(pixels, size, inwards):
            yield value - 1, pose
