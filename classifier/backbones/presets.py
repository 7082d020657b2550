"""The pretrained networks that Sideline uses, as data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    repository: str
    revision: str
    picture_side: int = 224


@dataclass(frozen=True)
class SiglipPreset(Preset):
    patch_side: int = 16
    width: int = 768
    depth: int = 12
    heads: int = 12
    hidden_width: int = 3072
    text_length: int = 64

    @property
    def encoder_id(self) -> str:
        """Names the weights and preprocessing. Vectors with different ids are not comparable."""
        name = self.repository.rpartition("/")[2]
        return f"{name}@{self.revision[:8]}-squash{self.picture_side}"


SIGLIP2 = SiglipPreset(
    repository="google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
)
RESNET50 = Preset(
    repository="timm/resnet50.a1_in1k", revision="767268603ca0cb0bfe326fa87277f19c419566ef"
)
VGG16 = Preset(repository="timm/vgg16.tv_in1k", revision="b8d8aa2dd860af9233c8c67385a8097fd6c35d3f")
INCEPTION_V3 = Preset(
    repository="timm/inception_v3.tv_in1k",
    revision="393d84cc85c467d8fbc0dc81a65c04e87a32572c",
    picture_side=299,
)
