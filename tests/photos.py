"""Pictures and examples for tests."""

import io
import itertools
import zipfile

import numpy as np
from PIL import Image

from tests.footage import real, scene

_seeds = itertools.count(1)


def photo(kind="JPEG", mode="RGB", **options):
    """The bytes of a picture that no other test has."""
    buffer = io.BytesIO()
    Image.fromarray(next(scene(next(_seeds), 1))).convert(mode).save(buffer, kind, **options)
    return buffer.getvalue()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def real_photos(sport, count, part="train"):
    return sorted(real(f"photos/sports14/{part}/{sport}").iterdir())[:count]


def vectors_near(centre, count, seed=None, spread=0.02):
    """As unlike each other as photos of one subject are."""
    random = np.random.default_rng(next(_seeds) if seed is None else seed)
    vectors = centre + spread * random.standard_normal((count, len(centre)))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def store_examples(facet, slug, vectors, **fields):
    """Without pictures, so without the time that embedding them takes."""
    from classifier.backbones.presets import SIGLIP2
    from webapp.labelling.models import Answer, Example, Vectors
    from webapp.labelling.settling import settle

    label = facet.labels.filter(slug=slug).first()
    fields = {"answer": Answer.LABELLED if label else Answer.UNLABELLED, "label": label} | fields
    names = [f"example-{next(_seeds)}" for _ in vectors]
    examples = Example.objects.bulk_create(
        Example(
            **{"origin": name, "picture_sizes": [0], **fields},
            facet=facet, kind="photo", name=name, identity=name,
        )
        for name in names
    )  # fmt: skip
    Vectors.objects.bulk_create(
        Vectors(example=each, encoder=SIGLIP2.encoder_id, embeddings=vector.astype("<f2").tobytes())
        for each, vector in zip(examples, vectors, strict=True)
    )
    settle(facet, lambda: None)
    return [example.pk for example in examples]
