"""What each recipe's network is given, in training and in use. Downloads quote these docstrings."""

from typing import Any

import cv2
import numpy as np

from classifier.analysis.flow import DIRECTIONS, by_direction, own_motion
from classifier.analysis.subjects import Box, movers, standing_out
from classifier.analysis.tennis.shot_features import shot_features
from classifier.arrays import Floats, Picture, squashed, views_of
from classifier.backbones.encoder import shared_encoder
from classifier.backbones.presets import INCEPTION_V3, RESNET50, SIGLIP2, VGG16

SMALL_SIDE = 128
SPNET_FRAMES = 8
CENTRE = Box(0.15, 0.15, 0.85, 0.85)
FLOW_WIDTH, STEPS = 256, 5
SCENE_GRID, MOVER_GRID = (4, 3), (3, 3)
CROP_BLOCKS = (SIGLIP2.width, SIGLIP2.width)
FLOW_BLOCKS = (
    *(STEPS * x * y * DIRECTIONS for x, y in (SCENE_GRID, MOVER_GRID, MOVER_GRID)),
    12,
)


def picture_views(settings: Any, picture: Picture) -> Floats:
    """RGB from 0 to 255: the whole picture, resized bilinearly to 224 x 224. With two views,
    Sideline averages that output with the one for the square at the picture's centre."""
    return views_of(picture, RESNET50.picture_side, settings.views)


def whole_picture(settings: Any, picture: Picture) -> Floats:
    """RGB from 0 to 255: the whole picture, resized bilinearly to 224 x 224."""
    return views_of(picture, VGG16.picture_side, 1)


def small_picture(settings: Any, picture: Picture) -> Floats:
    """RGB from 0 to 255: the whole picture, resized bilinearly to 128 x 128."""
    return views_of(picture, SMALL_SIDE, 1)


def spnet_frames(settings: Any, clip: Picture) -> Floats:
    """RGB from 0 to 255: eight evenly spaced frames, each resized bilinearly to 299 x 299."""
    frames = clip[:: len(clip) // SPNET_FRAMES]
    return np.stack([squashed(frame, INCEPTION_V3.picture_side) for frame in frames])[None]


def crop_features(settings: Any, picture: Picture) -> Floats:
    """SigLIP 2's embedding and mean patch, over the picture, its middle, what stands out, and their
    mirror images. `classifier.recipes.inputs.crop_features` makes it without a server."""
    parts = [picture, CENTRE.cut(picture), standing_out(picture).cut(picture)]
    views = [np.ascontiguousarray(view) for part in parts for view in (part, part[:, ::-1])]
    return np.asarray(shared_encoder().pictures_in_detail(views).mean(axis=0).reshape(1, -1))


def court_features(settings: Any, picture: Picture) -> Floats:
    """Twenty measures of colour and lines.
    `classifier.recipes.inputs.court_features` makes them without a server."""
    return shot_features(picture)[None]


def motion_features(settings: Any, clip: Picture) -> Floats:
    """SigLIP 2 embeddings and optical flow, from 16 evenly spaced frames.
    `classifier.recipes.inputs.motion_features` makes it without a server."""
    flow, camera = own_motion(clip, FLOW_WIDTH)
    boxes, embed = movers(flow), shared_encoder().pictures_in_detail
    close = boxes[0].cut(clip[2::4])
    blocks = [
        embed(list(clip[4::7])).mean(axis=0),
        embed(list(np.ascontiguousarray(_facing_in(close, boxes[0])))).mean(axis=0),
        _gridded(flow, SCENE_GRID),
        *(_gridded(_facing_in(box.cut(flow), box), MOVER_GRID) for box in boxes),
        _vigour(flow, camera),
    ]
    return np.concatenate([block.ravel() for block in blocks], dtype=np.float32)[None]


def _facing_in(parts: Any, box: Box) -> Any:
    """Mirrors what is on the right, so that players at both ends look alike."""
    if box.left + box.right <= 1:
        return parts
    is_flow = parts.shape[-1] == 2
    return parts[:, :, ::-1] * np.array([-1, 1], np.float32) if is_flow else parts[:, :, ::-1]


def _gridded(flow: Floats, grid: tuple[int, int]) -> Floats:
    steps = [part.mean(axis=0) for part in np.array_split(by_direction(flow), STEPS)]
    planes = np.ascontiguousarray(np.moveaxis(np.array(steps), -1, 1)).reshape(-1, *flow.shape[1:3])
    cells = [cv2.resize(plane, grid, interpolation=cv2.INTER_AREA) for plane in planes]
    return np.asarray(np.sqrt(np.maximum(cells, 0)))


def _vigour(flow: Floats, camera: Floats) -> Floats:
    """How fast things and the camera move, and how abruptly that changes."""
    values = []
    for things, whole in ((flow, camera), (np.diff(flow, axis=0), np.diff(camera, axis=0))):
        speeds = np.linalg.norm(things[:, ::2, ::2], axis=-1)
        values += [*np.quantile(speeds, [0.5, 0.75, 0.9, 0.99]), *np.abs(whole).mean(axis=0)]
    return np.asarray(np.log(np.array(values) + 1e-4))
