"""Downloads the backbone and writes its served form. Run as a module, in a process of its own."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from classifier.backbones import runtime, siglip
from classifier.backbones.convolutions import in_convolutions
from classifier.backbones.presets import SIGLIP2, SiglipPreset
from classifier.backbones.quantise import quantised
from classifier.backbones.store import download


def export(preset: SiglipPreset, folder: Path) -> None:
    checkpoint = download(preset, "model.safetensors")
    shutil.copyfile(download(preset, "tokenizer.model"), folder / "tokenizer.model")
    print("Converting it for this computer. This happens once.", file=sys.stderr)
    token_table = siglip.checkpoint_reader(checkpoint)(siglip.TOKEN_TABLE)
    np.save(folder / "tokens.npy", token_table.astype(np.float16))
    del token_table
    with TemporaryDirectory(dir=folder) as scratch:
        runtime.export(siglip.text_tower(preset, checkpoint), text := Path(scratch, "text.xml"))
        # The file stays mapped beside the weights that are in use, so half the size spares memory.
        runtime.save_as_float16(text, folder / "text.xml")
    runtime.export(siglip.picture_tower(preset, checkpoint), picture := folder / "picture.xml")
    stem, rest = quantised(picture)
    for name, model in {"stem": stem, "vnni": rest, "avx2": in_convolutions(picture)}.items():
        runtime.openvino().save_model(model, folder / f"picture-{name}.xml", compress_to_fp16=False)


if __name__ == "__main__":
    export(SIGLIP2, Path(sys.argv[1]))
