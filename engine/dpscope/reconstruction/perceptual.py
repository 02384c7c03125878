"""LPIPS as a space: features whose squared distance is that of the lpips package."""

import functools
import warnings
from pathlib import Path

import lpips
import torch
from torch import Tensor

SIDE = 64
"""Images are resized to this, as in the published profiles. Resizing is part of the metric."""
SLICES = {0: 1, 3: 2, 6: 3, 8: 4, 10: 5}
"""AlexNet's convolutions by their place in torchvision, and the slice of lpips that holds each."""


class Perceptual:
    """φ, with ‖φ(x) − φ(x′)‖² = LPIPS(x, x′) for AlexNet and version 0.1."""

    def __init__(self, weights: Path, device: torch.device) -> None:
        # The package would download its backbone. It is built blank instead, and filled in.
        with warnings.catch_warnings(), torch.random.fork_rng(devices=[]):
            warnings.filterwarnings("ignore", message=".*deprecated", category=UserWarning)
            self.model = lpips.LPIPS(net="alex", pnet_rand=True, verbose=False)
        try:
            saved = torch.load(weights, map_location="cpu", weights_only=True)
            backbone = {
                f"slice{number}.{place}.{part}": saved[f"features.{place}.{part}"]
                for place, number in SLICES.items()
                for part in ("weight", "bias")
            }
            self.model.net.load_state_dict(backbone)
        except Exception as error:  # torch.load has a different error for each kind of damage.
            raise ValueError(
                f"lpips_weights must be torchvision's AlexNet weights, got {str(weights)!r}, which "
                f"is damaged or holds something else ({type(error).__name__})."
            ) from None
        self.model.to(device)

    @torch.no_grad()
    def __call__(self, images: Tensor) -> Tensor:
        """From images in [0, 1], as [count, height, width] or with three channels last."""
        planes = (images[..., None] if images.ndim == 3 else images).permute(0, 3, 1, 2).float()
        planes = torch.nn.functional.interpolate(
            planes.clamp(0, 1), (SIDE, SIDE), mode="bilinear", antialias=True
        )
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            layers = self.model.net(self.model.scaling_layer(2 * planes.expand(-1, 3, -1, -1) - 1))
        features = []
        for layer, head in zip(layers, self.model.lins, strict=True):
            weights = head.model[-1].weight / (layer.shape[2] * layer.shape[3])
            features.append((lpips.normalize_tensor(layer) * weights.sqrt()).flatten(1))
        return torch.cat(features, 1).double()


def perceptual(weights: Path, device: torch.device) -> Perceptual:
    status = weights.stat()
    return _built(weights, device, status.st_mtime_ns, status.st_size)


@functools.lru_cache(maxsize=2)
def _built(weights: Path, device: torch.device, *version: int) -> Perceptual:
    return Perceptual(weights, device)
