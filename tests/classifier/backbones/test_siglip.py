import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from classifier.arrays import unit_length
from classifier.backbones.encoder import Encoder
from classifier.backbones.runtime import integer_instructions
from tests.classifier.backbones import reference
from tests.footage import real

EXPECTED = np.load(reference.VECTORS)


def lowest_cosine(vectors, kind):
    return (unit_length(vectors) * unit_length(EXPECTED[kind])).sum(axis=1).min()


def test_tokens_match_the_reference(encoder):
    assert [encoder.tokens(text).tolist() for text in reference.TEXTS] == EXPECTED[
        "tokens"
    ].tolist()


@pytest.mark.parametrize("exact", [True, False])
def test_served_form_matches_the_reference(exact):
    encoder = Encoder(exact=exact)

    assert lowest_cosine(encoder.pictures(reference.pictures()), "pictures") >= 0.999
    assert lowest_cosine(encoder.texts(reference.TEXTS), "texts") >= 0.999


def test_the_fast_form_agrees_with_float32_on_real_photos(encoder):
    paths = sorted(real("photos/sports14").rglob("*.jpg"))[::100]
    photos = [np.asarray(Image.open(path).convert("RGB")) for path in paths]

    fast, exact = (each.pictures_in_detail(photos) for each in (encoder, Encoder(exact=True)))

    cosines = (fast * exact).sum(axis=-1)
    assert cosines.mean() > 0.999
    assert cosines.min() > 0.99


def test_the_form_for_older_cpus_is_as_faithful():
    if not integer_instructions():
        pytest.skip("this CPU runs the picture tower in floats")
    # OpenVINO reads the variable once in a process.
    again = [sys.executable, "-m", "pytest", __file__, "-k", "served_form or fast_form"]
    older = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}

    result = subprocess.run(again, env=older, capture_output=True, text=True, check=False)

    assert result.returncode == 0, result.stdout


def test_keras_towers_match_the_reference(encoder, tmp_path):
    pixels = [encoder.pixels(picture) for picture in reference.pictures()]
    rows = [encoder.token_rows(text) for text in reference.TEXTS]
    np.savez(tmp_path / "inputs.npz", pictures=pixels, texts=rows)
    # A process of its own keeps TensorFlow out of the one that the other tests fork from.
    script = """
import numpy as np
from classifier.backbones import export, siglip
checkpoint = export.download(export.SIGLIP2, "model.safetensors")
inputs = np.load("inputs.npz")
towers = {"pictures": siglip.picture_tower, "texts": siglip.text_tower}
np.savez("outputs.npz", **{k: t(export.SIGLIP2, checkpoint)(inputs[k]) for k, t in towers.items()})
"""
    environment = os.environ | {"KERAS_BACKEND": "tensorflow"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)

    outputs = dict(np.load(tmp_path / "outputs.npz"))
    outputs["pictures"] = outputs["pictures"][:, 0]
    assert lowest_cosine(outputs["pictures"], "pictures") >= 0.999
    assert lowest_cosine(outputs["texts"], "texts") >= 0.999


def test_openvino_cannot_report_home(encoder):
    encoder.pictures(reference.pictures()[:1])

    reporter = sys.modules["openvino.tools.ovc.telemetry_utils"].tm
    assert reporter.__name__ == "openvino.tools.ovc.telemetry_stub"
