"""Images of records, side by side for a gallery."""

import base64
import io

import numpy as np

from dpscope.core.arrays import Floats


def strip_url(pictures: Floats) -> str:
    """[count, height, width, channels] from 0 to 1, side by side in a PNG that needs no request."""
    from PIL import Image  # Slow to import, and only a gallery needs it.

    count, height, width, channels = pictures.shape
    pixels = np.pad(
        (255 * pictures).round().astype(np.uint8),
        [(0, 0), (0, 0), (0, 1), (0, 0)],
        constant_values=128,
    )
    strip = pixels.transpose(1, 0, 2, 3).reshape(height, count * (width + 1), channels)[:, :-1]
    Image.fromarray(strip[..., 0] if channels == 1 else strip).save(file := io.BytesIO(), "PNG")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
