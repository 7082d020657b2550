"""For actions: how things move, beside what the scene and its main mover look like."""

from functools import partial

from classifier.recipes.feature_head import train_on
from classifier.recipes.inputs import CROP_BLOCKS, FLOW_BLOCKS, motion_features

train = partial(train_on, motion_features, CROP_BLOCKS * 2, FLOW_BLOCKS)
