"""Turns pictures and sentences into unit vectors in one shared space."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np
from sentencepiece import SentencePieceProcessor

from classifier.arrays import Floats, Integers, Picture, squashed, unit_length
from classifier.backbones import compiled, devices, runtime
from classifier.backbones.batching import Batcher
from classifier.backbones.presets import SIGLIP2
from classifier.backbones.store import served_folder

BATCH_SIZE = 4


class Encoder:
    """Loads each tower when it is first needed. Safe to share between threads."""

    preset = SIGLIP2
    id = SIGLIP2.encoder_id

    def __init__(self, *, exact: bool = False, in_keras: bool = False) -> None:
        self._exact, self._in_keras = exact, in_keras
        self.batch_size = compiled.BATCH_SIZES[-1] if in_keras else BATCH_SIZE
        self._towers: dict[str, Batcher] = {}
        self._lock = threading.Lock()

    def pictures(self, pictures: Sequence[Picture]) -> Floats:
        return self.pictures_in_detail(pictures)[:, 0]

    def pictures_in_detail(self, pictures: Sequence[Picture]) -> Floats:
        """For each, its embedding and then its mean patch."""
        return self._embed("picture", pictures, self.pixels, (2, self.preset.width))

    def texts(self, texts: Sequence[str]) -> Floats:
        return self._embed("text", texts, self.token_rows, (self.preset.width,))

    def remembered_texts(self, groups: Sequence[Sequence[str]]) -> Floats:
        """As `texts`, with each group kept on disk, so that analysis needs no text tower."""
        folder, exact = served_folder() / "texts", Encoder(exact=True)
        folder.mkdir(exist_ok=True)
        vectors = []
        for texts in groups:
            key = hashlib.sha256("\0".join(texts).encode()).hexdigest()[:32]
            path = folder / f"{key}.npy"
            if not path.exists():
                with NamedTemporaryFile(dir=folder, delete=False) as unfinished:
                    np.save(unfinished, exact.texts(texts))
                Path(unfinished.name).replace(path)
            vectors.append(np.load(path))
        return np.concatenate(vectors)

    def pixels(self, picture: Picture) -> Floats:
        return squashed(picture, self.preset.picture_side)

    def tokens(self, text: str) -> Integers:
        pieces = self._tokenizer.encode(text.lower())[: self.preset.text_length - 1]
        tokens = np.full(self.preset.text_length, self._tokenizer.pad_id())
        tokens[: len(pieces) + 1] = [*pieces, self._tokenizer.eos_id()]
        return tokens

    def token_rows(self, text: str) -> Floats:
        return self._token_table[self.tokens(text)].astype(np.float32)

    @cached_property
    def _tokenizer(self) -> Any:
        return SentencePieceProcessor(model_file=str(served_folder() / "tokenizer.model"))

    @cached_property
    def _token_table(self) -> Floats:
        table: Floats = np.load(served_folder() / "tokens.npy", mmap_mode="r")
        return table

    def _embed(
        self,
        tower: str,
        items: Sequence[Any],
        prepare: Callable[[Any], Floats],
        shape: tuple[int, ...],
    ) -> Floats:
        vectors = np.empty((len(items), *shape), dtype=np.float32)
        for start in range(0, len(items), self.batch_size):
            batch = np.stack([prepare(item) for item in items[start : start + self.batch_size]])
            with self._lock:
                if tower not in self._towers:
                    self._towers[tower] = Batcher(self._load(tower), self.batch_size)
            vectors[start : start + len(batch)] = self._towers[tower](batch)
        return unit_length(vectors)

    def _load(self, tower: str) -> Callable[[Floats], Floats]:
        if tower == "text":
            served = runtime.compile_for_cpu(served_folder() / "text.xml", exact=self._exact)
            return lambda batch: np.array(served(batch)[0])
        if self._in_keras:
            return compiled.CompiledTower()
        if self._exact or not (instructions := runtime.integer_instructions()):
            return runtime.InHalves(served_folder() / "picture.xml", exact=self._exact)
        stem = runtime.InHalves(served_folder() / "picture-stem.xml", exact=True)
        rest = runtime.InHalves(served_folder() / f"picture-{instructions}.xml", exact=False)
        return lambda batch: rest(stem(batch))


@cache
def shared_encoder() -> Encoder:
    return Encoder(in_keras=bool(devices.gpu_in_use()))
