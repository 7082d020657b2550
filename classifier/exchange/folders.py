"""Reads labels and splits from the folders that a data set's files are in."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

SPLITS = {
    "train": "train", "training": "train", "val": "val", "valid": "val", "validation": "val",
    "test": "test", "testing": "test",
}  # fmt: skip
SIDE_NAMES = {"__macosx", "@eadir", "thumbs.db", "desktop.ini"}
ROOTED = "./"
"""Starts a path whose first folder is known not to be a mere wrapper."""


@dataclass(frozen=True)
class Place:
    label: str
    split: str


def parts_of(path: str) -> list[str]:
    return [part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..")]


def is_side_file(path: str) -> bool:
    return any(part.startswith(".") or part.lower() in SIDE_NAMES for part in parts_of(path))


def files_under(folder: Path) -> Iterator[tuple[str, Path]]:
    """Each with its path inside the folder. Data sets are often put together from links."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(Path(parent).resolve())
        folders[:] = sorted(name for name in folders if Path(parent, name).resolve() not in seen)
        for path in (Path(parent, name) for name in sorted(names)):
            if path.is_file() and not is_side_file(name := path.relative_to(folder).as_posix()):
                yield name, path


def places_of(paths: Sequence[str], is_label: Callable[[str], bool]) -> list[Place]:
    """Takes label/..., train/label/... and label/train/..., inside any wrapping folders."""
    folders, splits = [parts_of(path)[:-1] for path in paths], [""] * len(paths)
    for depth in range(max(map(len, folders), default=0)):
        names = {each[depth].lower() for each in folders if len(each) > depth}
        # One folder called "test" or "training" may be a label.
        holds_folders = any(len(each) > depth + 1 for each in folders)
        if names <= SPLITS.keys() and (holds_folders or "train" in names):
            splits = [SPLITS[each[depth].lower()] if len(each) > depth else "" for each in folders]
            folders = [each[depth + 1 :] if holds_folders else each[:depth] for each in folders]
            break
    may_be_wrapped = not any(path.startswith(ROOTED) for path in paths)
    while may_be_wrapped and len(firsts := Counter(each[0] for each in folders if each)) == 1:
        ((name, count),) = firsts.items()
        if is_label(name) or sum(len(each) > 1 for each in folders) <= count / 2:
            break
        folders = [each[1:] for each in folders]
    return [Place(f[0] if f else "", split) for f, split in zip(folders, splits, strict=True)]
