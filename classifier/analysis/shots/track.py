"""The signatures of consecutive frames."""

from dataclasses import dataclass, field

import numpy as np

from classifier.analysis.shots.signatures import Signature, change
from classifier.arrays import Floats


@dataclass(frozen=True)
class Transition:
    """A cut starts and ends on the first frame of the new shot."""

    start: float
    end: float

    @property
    def middle(self) -> float:
        return round((self.start + self.end) / 2, 6)


@dataclass
class Track:
    times: list[float] = field(default_factory=list)
    signatures: list[Signature] = field(default_factory=list)
    changes: list[float] = field(default_factory=list)
    """From the frame before."""

    def add(self, time: float, signature: Signature) -> None:
        self.changes.append(change(self.signatures[-1], signature) if self.signatures else 0.0)
        self.times.append(time)
        self.signatures.append(signature)

    def level_on_both_sides(self, values: Floats, seconds: float) -> Floats:
        """For each frame, the level that `values` reaches both shortly before and after it."""
        times = np.array(self.times)
        firsts = np.searchsorted(times, times - seconds)
        ends = np.searchsorted(times, times + seconds, side="right")
        return np.array(
            [
                min(values[first : index + 1].max(), values[index:end].max())
                for index, (first, end) in enumerate(zip(firsts, ends, strict=True))
            ]
        )

    def __len__(self) -> int:
        return len(self.times)
