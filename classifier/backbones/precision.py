from collections.abc import Iterator
from contextlib import contextmanager

import keras


@contextmanager
def mixed_precision() -> Iterator[bool]:
    """On a GPU, layers that are made inside compute in float16. It says if they do."""
    on_gpu = any(device.startswith("gpu") for device in keras.distribution.list_devices())
    keras.config.set_dtype_policy("mixed_float16" if on_gpu else "float32")
    try:
        yield on_gpu
    finally:
        keras.config.set_dtype_policy("float32")
