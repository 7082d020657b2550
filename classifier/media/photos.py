"""Reads a still picture, whatever its name claims that it is."""

from typing import IO

import numpy as np
from pi_heif import register_heif_opener
from PIL import Image, ImageOps, UnidentifiedImageError

from classifier.arrays import Picture
from classifier.media.container import MediaError

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "HEIF")
ENOUGH_PIXELS = (896, 896)

MOST_PIXELS = 250_000_000

register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # Its own limit would refuse a phone's 200 megapixels.


class NotAPhotoError(MediaError):
    pass


def read_photo(file: IO[bytes]) -> Picture:
    """Upright, with any transparency on white."""
    file.seek(0)
    try:
        with Image.open(file, formats=FORMATS) as opened:
            if opened.width * opened.height > MOST_PIXELS:
                raise MediaError(
                    f"This picture is {opened.width} by {opened.height} pixels. "
                    f"The limit is {MOST_PIXELS // 10**6} megapixels."
                )
            opened.draft(None, ENOUGH_PIXELS)
            photo = ImageOps.exif_transpose(opened)
            if photo.mode.startswith("I;16"):
                photo = Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
            if photo.has_transparency_data:
                white = Image.new("RGBA", photo.size, "white")
                photo = Image.alpha_composite(white, photo.convert("RGBA"))
            return np.asarray(photo.convert("RGB"))
    except UnidentifiedImageError as error:
        raise NotAPhotoError(
            "This file is not a picture in a format that Sideline knows."
        ) from error
    except (OSError, SyntaxError, ValueError) as error:
        raise MediaError(f"This picture is damaged: {error}.") from error
