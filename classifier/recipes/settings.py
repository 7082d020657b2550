"""Each recipe's settings. Forms and the API are made from the fields' metadata."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

FLEXIBILITY = "How closely it may follow the examples"


def setting(default: Any, title: str, **limits: Any) -> Any:
    return field(default=default, metadata={"label": title, **limits})


@dataclass(frozen=True)
class QuickSettings:
    epochs: int = setting(20, "Epochs", min_value=5, max_value=500)
    flexibility: float = setting(14.0, FLEXIBILITY, min_value=0.1, max_value=100)

    def cost(self, pictures: int) -> list[float]:
        """Seconds on two cores, for each part of a run."""
        return [5 + pictures * self.epochs / 100_000]

    def cache_bytes(self, pictures: int) -> int:
        return 0


@dataclass(frozen=True)
class ResNetSettings:
    epochs: int = setting(10, "Epochs with the backbone frozen", min_value=1, max_value=1000)
    optimizer: str = setting("adam", "Optimizer", choices=["adam", "sgd"])
    schedule: str = setting("cosine", "Learning rate's course", choices=["cosine", "plateau"])
    learning_rate: float = setting(0.001, "Learning rate", min_value=1e-6, max_value=1)
    batch_size: int = setting(32, "Batch size", min_value=2, max_value=512)
    hidden_units: int = setting(512, "Units in the dense layer", min_value=8, max_value=4096)
    dropout: float = setting(0.5, "Dropout", min_value=0, max_value=0.9)
    standardise: bool = setting(True, "Standardise the pooled features, with dropout")
    views: int = setting(2, "Views: the whole picture, then its centre", min_value=1, max_value=2)
    augmented_copies: int = setting(1, "Augmented copies of a picture", min_value=0, max_value=20)
    flip: bool = setting(True, "Mirror some of those copies")
    unfrozen_stages: int = setting(1, "Last stages to unfreeze", min_value=0, max_value=2)
    fine_tune_epochs: int = setting(4, "Epochs for each of them", min_value=1, max_value=100)
    fine_tune_rate: float = setting(0.0003, "Their learning rate", min_value=1e-7, max_value=0.1)

    def cost(self, pictures: int) -> list[float]:
        """Seconds on two cores: the frozen layers, the head, then each unfrozen stage."""
        seconds_a_picture = ([], [0.04], [0.06, 0.11])[self.unfrozen_stages]
        return [
            30 + pictures * (self.views + self.augmented_copies) * 0.045,
            5 + pictures * self.epochs * 0.0004,
            *(5 + pictures * self.fine_tune_epochs * each for each in seconds_a_picture),
        ]

    def cache_bytes(self, pictures: int) -> int:
        values = 2048 + (0, 14 * 14 * 1024, 28 * 28 * 512)[self.unfrozen_stages]
        return 2 * values * pictures * (self.views + self.augmented_copies)


PAPER = ResNetSettings(
    epochs=100,
    optimizer="sgd",
    schedule="plateau",
    standardise=False,
    views=1,
    augmented_copies=3,
    unfrozen_stages=0,
)


@dataclass(frozen=True)
class CropSettings(QuickSettings):
    flexibility: float = setting(10.0, FLEXIBILITY, min_value=0.1, max_value=100)

    def cost(self, pictures: int) -> list[float]:
        return [5 + pictures * 0.5, 5]

    def cache_bytes(self, pictures: int) -> int:
        return 20_000 * pictures


@dataclass(frozen=True)
class MotionSettings(CropSettings):
    def cost(self, pictures: int) -> list[float]:
        return [5 + pictures * 0.9, 5]


@dataclass(frozen=True)
class ByAdam:
    optimizer: ClassVar = "adam"
    schedule: ClassVar = "cosine"
    batch_size: ClassVar = 16


@dataclass(frozen=True)
class ForestSettings(ByAdam):
    trees: int = setting(200, "Trees", min_value=10, max_value=1000)
    augmented_copies: int = setting(1, "Augmented copies of a picture", min_value=0, max_value=20)
    fine_tune_epochs: int = setting(0, "Epochs of fine-tuning first", min_value=0, max_value=100)

    def cost(self, pictures: int) -> list[float]:
        rows, epochs = pictures * (1 + self.augmented_copies), self.fine_tune_epochs
        tuning = [5, 5 + pictures * epochs * 0.06] if epochs else []
        return [20 + rows * 0.2, *tuning, 20 + rows * self.trees * 0.0001]

    def cache_bytes(self, pictures: int) -> int:
        values = 512 * (7 * 7 + 14 * 14 * bool(self.fine_tune_epochs))
        return 2 * values * pictures * (1 + self.augmented_copies)


@dataclass(frozen=True)
class SmallCnnSettings(ByAdam):
    epochs: int = setting(30, "Epochs", min_value=1, max_value=1000)
    learning_rate: float = setting(0.001, "Learning rate", min_value=1e-6, max_value=1)
    dropout: float = setting(0.24, "Dropout", min_value=0, max_value=0.9)
    augment: bool = setting(True, "Rotate, shift, zoom and flip")

    def cost(self, pictures: int) -> list[float]:
        return [8 + pictures * 0.003, 8 + pictures * self.epochs * 0.005]

    def cache_bytes(self, pictures: int) -> int:
        return 2 * 128 * 128 * 3 * pictures


@dataclass(frozen=True)
class SpnetSettings(ByAdam):
    epochs: int = setting(30, "Epochs", min_value=1, max_value=1000)
    learning_rate: float = setting(0.001, "Learning rate", min_value=1e-6, max_value=1)
    units: int = setting(64, "Units in the sequence model", min_value=8, max_value=1024)
    dropout: float = setting(0.5, "Dropout", min_value=0, max_value=0.9)
    flip: bool = setting(False, "Also learn from mirrored clips")

    def cost(self, pictures: int) -> list[float]:
        return [30 + pictures * (1 + self.flip) * 0.6, 40 + pictures * self.epochs * 0.001]

    def cache_bytes(self, pictures: int) -> int:
        return 2 * 4 * 4096 * pictures * (1 + self.flip)


@dataclass(frozen=True)
class SvmSettings:
    flexibility: float = setting(2.0, FLEXIBILITY, min_value=0.1, max_value=100)

    def cost(self, examples: int) -> list[float]:
        return [8 + examples * 0.02]

    def cache_bytes(self, examples: int) -> int:
        return 0


@dataclass(frozen=True)
class HmmSettings:
    rounds: int = setting(8, "Rounds of Baum-Welch", min_value=1, max_value=100)

    def cost(self, examples: int) -> list[float]:
        return [5 + min(examples, 500) * self.rounds * 0.02]

    def cache_bytes(self, examples: int) -> int:
        return 0
