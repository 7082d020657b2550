"""The recipes that can be trained. Each one's module has a `train`, and is loaded on first use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any

from classifier.arrays import Floats, Picture
from classifier.backbones import devices, runtime
from classifier.recipes import inputs
from classifier.recipes.settings import (
    PAPER,
    CropSettings,
    ForestSettings,
    HmmSettings,
    MotionSettings,
    QuickSettings,
    ResNetSettings,
    SmallCnnSettings,
    SpnetSettings,
    SvmSettings,
)
from classifier.recipes.takes import Takes, takes_of
from classifier.recipes.training import Monitor, Trained, TrainingSet


@dataclass(frozen=True)
class Recipe:
    name: str
    summary: str
    presets: Mapping[str, Any]
    """Settings by name. The first is the default."""
    least_labels: int
    least_examples: int
    """For each of that many labels."""
    prepare: Callable[[Any, Picture], Floats] | None = None
    """From the settings and a picture or clip, a batch for its network. Outputs are averaged."""
    is_advanced: bool = False
    is_exact: bool = False
    """Its network needs float32."""

    def settings_from(self, stored: Mapping[str, Any]) -> Any:
        return type(self.defaults)(**stored)

    def train(self, examples: TrainingSet, settings: Any, monitor: Monitor) -> Trained:
        trained: Trained = self.load().train(examples, settings, monitor)
        return trained

    def load(self) -> ModuleType:
        devices.configure_keras()
        runtime.block_telemetry()
        return import_module(f"classifier.recipes.{self.name.replace('-', '_')}")

    @property
    def takes(self) -> Takes:
        return takes_of(self.name)

    @property
    def watches(self) -> bool:
        return self.takes == Takes.CLIPS

    @property
    def listens(self) -> bool:
        """Then its module's `train` takes a `SoundSet`."""
        return self.takes == Takes.SOUNDS

    @property
    def defaults(self) -> Any:
        return next(iter(self.presets.values()))


QUICK = Recipe(
    "quick",
    "Learns from the stored embeddings, starting from the labels' descriptions. It takes seconds, "
    "and is usually the most accurate.",
    {"default": QuickSettings()},
    least_labels=1,
    least_examples=1,
)
RESNET50 = Recipe(
    "resnet50",
    "Trains a new head on an ImageNet ResNet50, and can fine-tune its last stages. It needs about "
    "a hundred examples of each label to do well.",
    {
        "default": ResNetSettings(),
        "frozen": ResNetSettings(epochs=20, unfrozen_stages=0),
        "paper": PAPER,
    },
    least_labels=2,
    least_examples=5,
    prepare=inputs.picture_views,
    is_advanced=True,
)
CROPS = Recipe(
    "crops",
    "Looks again at parts of each picture, for labels that differ in a detail, such as a pose.",
    {"default": CropSettings()},
    least_labels=2,
    least_examples=2,
    prepare=inputs.crop_features,
    is_exact=True,
)
MOTION = Recipe(
    "motion",
    "Learns actions from clips: from how things move, and a close look at whatever moves most.",
    {"default": MotionSettings()},
    least_labels=2,
    least_examples=2,
    prepare=inputs.motion_features,
    is_exact=True,
)
FOREST = Recipe(
    "vgg16-forest",
    "A random forest on the features of an ImageNet VGG16, which can be fine-tuned first.",
    {"default": ForestSettings(), "fine-tuned": ForestSettings(fine_tune_epochs=5)},
    least_labels=2,
    least_examples=5,
    prepare=inputs.whole_picture,
    is_advanced=True,
    is_exact=True,
)
SMALL_CNN = Recipe(
    "small-cnn",
    "Three convolutions and two dense layers, from nothing. It needs thousands of examples.",
    {"default": SmallCnnSettings()},
    least_labels=2,
    least_examples=5,
    prepare=inputs.small_picture,
    is_advanced=True,
)
SPNET = Recipe(
    "spnet",
    "A sequence model on a 3D ResNet's and Inception V3's view of each clip.",
    {"default": SpnetSettings()},
    least_labels=2,
    least_examples=5,
    prepare=inputs.spnet_frames,
    is_advanced=True,
)
COURT_SVM = Recipe(
    "court-svm",
    "An SVM on a picture's dominant colour, white lines and Hough lines. It finds tennis courts.",
    {"default": SvmSettings()},
    least_labels=2,
    least_examples=5,
    prepare=inputs.court_features,
    is_advanced=True,
    is_exact=True,
)
SOUND_SVM = Recipe(
    "sound-svm",
    "Learns from sounds, by a tree of SVMs that judges each second. It takes seconds.",
    {"default": SvmSettings()},
    least_labels=2,
    least_examples=1,
)
SOUND_HMM = Recipe(
    "sound-hmm",
    "A hidden Markov model with Gaussian mixtures for each kind of sound.",
    {"default": HmmSettings()},
    least_labels=2,
    least_examples=3,
    is_advanced=True,
)
RECIPES = {
    each.name: each
    for each in (
        QUICK, CROPS, MOTION, SOUND_SVM, RESNET50, FOREST, SMALL_CNN, SPNET, COURT_SVM, SOUND_HMM
    )
}  # fmt: skip
