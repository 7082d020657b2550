"""For labels that differ in a detail: the encoder looks again, at parts of each picture."""

from functools import partial

from classifier.recipes.feature_head import train_on
from classifier.recipes.inputs import CROP_BLOCKS, crop_features

train = partial(train_on, crop_features, CROP_BLOCKS, ())
