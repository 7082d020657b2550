"""Keeps the backbone's served form in the user's cache folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from classifier.backbones.presets import SIGLIP2, Preset
from classifier.errors import ExplainedError

EXPORT_FORMAT = 5


class BackboneUnavailableError(ExplainedError):
    pass


def download(preset: Preset, filename: str) -> Path:
    """From the user's cache, once it has been fetched."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    try:
        return Path(hf_hub_download(preset.repository, filename, revision=preset.revision))
    except LocalEntryNotFoundError as error:
        raise BackboneUnavailableError(
            f"{preset.repository} is fetched from huggingface.co once, which can't be reached."
        ) from error


def served_folder() -> Path:
    """The folder with the served backbone, which is downloaded and exported on first use."""
    folder = _folder_of(EXPORT_FORMAT)
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / "export.lock"):
            if not folder.is_dir():
                _export(folder)
    return folder


def _folder_of(export_format: int) -> Path:
    return user_cache_path("sideline") / f"{SIGLIP2.encoder_id}-v{export_format}"


def _export(folder: Path) -> None:
    unfinished = folder.parent / "unfinished"
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir()
    print(f"Fetching the backbone, {SIGLIP2.repository} (1.5 GB).", file=sys.stderr)
    # A process of its own keeps TensorFlow, and its memory, out of this one.
    result = subprocess.run(
        [sys.executable, "-P", "-m", "classifier.backbones.export", str(unfinished)],
        env=os.environ
        | {
            "KERAS_BACKEND": "tensorflow",
            "TF_CPP_MIN_LOG_LEVEL": "3",
            "TF_ENABLE_ONEDNN_OPTS": "0",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        },
        stdout=sys.__stderr__,
        check=False,
    )
    if result.returncode:
        raise BackboneUnavailableError(
            "The backbone could not be prepared; the cause is printed above. The first run needs "
            f"to reach huggingface.co and needs 3.5 GB free for {folder.parent.parent}."
        )
    unfinished.rename(folder)
    for older in range(EXPORT_FORMAT):
        shutil.rmtree(_folder_of(older), ignore_errors=True)
