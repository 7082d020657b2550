"""Fills a library with many examples, whose vectors are those of real photos, perturbed."""

import numpy as np

from benchmarks.new_label import embed
from tests.photos import vectors_near


def real_vectors(photos):
    """Ten for each sport."""
    return {folder.name: embed(sorted(folder.iterdir())[:10]) for folder in photos.iterdir()}


def near_each(vectors, count):
    return np.vstack([vectors_near(vector, count) for vector in vectors])


def one_stored_picture(photos):
    """The fields with which any number of examples can share it."""
    from django.core.files.base import ContentFile
    from django.core.files.storage import default_storage

    jpeg = min(photos.glob("*/*.jpg")).read_bytes()
    name = default_storage.save("a.pack", ContentFile(jpeg))
    return {"pictures": name, "picture_sizes": [len(jpeg)]}
