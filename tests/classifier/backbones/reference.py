"""Generated inputs, and the script that embeds them with the transformers reference.

To write reference.npz again, in an environment with torch, transformers and Pillow:

    python tests/classifier/backbones/reference.py
"""

from pathlib import Path

import numpy as np

VECTORS = Path(__file__).with_suffix(".npz")
TEXTS = [
    "a diving catch near the boundary",
    "Ein Torwart hält den Elfmeter!",
    "卓球の試合",
    "a very long rally " * 30,
]


def pictures():
    rows, columns = np.mgrid[:360, :640]
    waves = np.stack([np.sin(rows / 9), np.cos(columns / 23), np.sin((rows + columns) / 40)], -1)
    court = np.full((480, 270, 3), (30, 120, 60), np.uint8)
    court[40::100], court[:, 30::70] = 255, 255
    rings = np.hypot(*np.mgrid[-112:112, -112:112])[..., None] * (3, 5, 7) % 256
    return [(waves * 127 + 128).astype(np.uint8), court, rings.astype(np.uint8)]


if __name__ == "__main__":
    import torch
    from PIL import Image
    from transformers import AutoModel, AutoTokenizer, SiglipImageProcessor

    name = "google/siglip2-base-patch16-224"
    model = AutoModel.from_pretrained(name).eval()
    images = [Image.fromarray(picture) for picture in pictures()]
    pixels = SiglipImageProcessor.from_pretrained(name)(images, return_tensors="pt").pixel_values
    tokens = AutoTokenizer.from_pretrained(name)(
        [text.lower() for text in TEXTS],
        padding="max_length",
        max_length=64,
        truncation=True,
        return_tensors="pt",
    ).input_ids
    with torch.inference_mode():
        np.savez_compressed(
            VECTORS,
            pictures=model.vision_model(pixels).pooler_output.numpy(),
            texts=model.text_model(tokens).pooler_output.numpy(),
            tokens=tokens.numpy(),
        )
