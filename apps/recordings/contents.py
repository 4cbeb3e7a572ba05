"""What the names of uploaded files say: the role of each, and how many recordings there are."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from surgvision.formats.images import IMAGE_SUFFIXES, natural_order
from surgvision.formats.manifest import MANIFEST, REFERENCE
from surgvision.formats.suffixes import (
    CAMERA_SUFFIXES,
    LOG_SUFFIXES,
    SEQUENCE_SUFFIXES,
    SLICER_TRANSFORM_SUFFIXES,
    VIDEO_SUFFIXES,
)

Groups = dict[str, dict[str, str]]  # each recording's name, and its files' present and new names
_FEWEST_FRAMES, _MOST_OFFERED = 3, 200
_CALIBRATION = re.compile(r"(?i)hand.?eye|intrinsics|distortion|probe")


class Contents:
    def __init__(self, names: list[str]) -> None:
        names = sorted(names, key=natural_order)
        pictures = by_parent(ending(names, IMAGE_SUFFIXES))
        self.frame_folders = [
            name for name, held in pictures.items() if len(held) >= _FEWEST_FRAMES
        ]
        texts = by_parent(ending(names, [".txt"]))
        self.pose_folders = [name for name, held in texts.items() if len(held) >= 5 and name != "."]
        others = ending(names, [*IMAGE_SUFFIXES, ".toml"], keep=False)
        others = [name for name in others if not _is_one_of_many(name, self.pose_folders)]
        self.files = others[:_MOST_OFFERED]
        self.videos = ending(others, VIDEO_SUFFIXES)
        self.logs = [
            name
            for name in ending(self.files, [*LOG_SUFFIXES, ".txt"])
            if not (name.lower().endswith(".txt") and _CALIBRATION.search(posixpath.basename(name)))
        ]

    def guesses(self) -> dict[str, str]:
        """A file for each role that exactly one file fits best."""

        def named(pattern: str) -> list[str]:
            return [name for name in self.files if re.search(pattern, name.lower())]

        fitting = {
            "video": self.videos or self.frame_folders or ending(self.files, SEQUENCE_SUFFIXES),
            "tracker_log": ending(self.logs, LOG_SUFFIXES),
            "camera": ending(self.files, CAMERA_SUFFIXES) or named("intrinsics"),
            "hand_eye": named("hand.?eye")
            or ending(self.files, [".txt", *SLICER_TRANSFORM_SUFFIXES]),
        }
        return {role: found[0] for role, found in fitting.items() if len(found) == 1}


def separate_by_folder(names: list[str]) -> Groups:
    """Empty where the files are one recording that is already in place."""
    described = {
        PurePosixPath(name).parent for name in names if posixpath.basename(name) == MANIFEST
    }
    paths = list(map(PurePosixPath, names))
    folders = {folder for folder in described if described.isdisjoint(folder.parents)}
    filmed = {
        PurePosixPath(*path.parent.parts[:1])
        for path in map(PurePosixPath, ending(names, VIDEO_SUFFIXES))
    }
    folders |= {top for top in filmed if not any(each.is_relative_to(top) for each in described)}
    if PurePosixPath() in folders:
        return {}
    groups: Groups = {
        str(folder): {} for folder in sorted(folders, key=lambda each: natural_order(str(each)))
    }
    loose = []
    for path in paths:
        if home := next((each for each in path.parents if each in folders), None):
            groups[str(home)][str(path)] = str(path.relative_to(home))
        else:
            loose.append(str(path))
    # Folders such as video/, logs/ and calibration/ are the parts of one recording.
    if not described and (len(groups) < 2 or any("/" in name for name in loose)):
        return {}
    return _sharing(groups, loose)


def separate_by_video(names: list[str]) -> Groups:
    """Each video with the files of the same name."""
    groups: Groups = {_stem(name): {} for name in Contents(names).videos}
    for name in names:
        groups.get(_stem(name), {})[name] = name
    return _sharing(groups, [name for name in names if _stem(name) not in groups])


def by_parent(names: Iterable[str]) -> dict[str, list[str]]:
    folders = defaultdict(list)
    for name in names:
        folders[posixpath.dirname(name) or "."].append(name)
    return folders


def ending(names: Iterable[str], suffixes: Iterable[str], *, keep: bool = True) -> list[str]:
    endings = tuple(suffixes)
    return [name for name in names if name.lower().endswith(endings) == keep]


def _sharing(groups: Groups, loose: list[str]) -> Groups:
    """A file that belongs to none, such as a calibration, goes to each that has no such file."""
    loose = [name for name in loose if name != MANIFEST and not name.startswith(f"{REFERENCE}/")]
    return {
        name: {each: each for each in set(loose) - set(files.values())} | files
        for name, files in groups.items()
    }


def _is_one_of_many(name: str, folders: list[str]) -> bool:
    return posixpath.dirname(name) in folders and bool(re.search(r"\d\.txt$", name))


def _stem(name: str) -> str:
    return posixpath.splitext(name)[0]
