"""Rebuild the bundled Fashion-MNIST sample, its profile and its thumbnails.

sudo apt-get install dataset-fashion-mnist
.venv/bin/python scripts/make_fashion_mnist.py
"""

import argparse
import gzip
from pathlib import Path

import numpy as np
from PIL import Image

import dpscope

DEBIAN_FOLDER = Path("/usr/share/datasets/fashion-mnist")
TARGET = Path(__file__).parents[1] / "assets" / "dpscope_assets" / "fashion-mnist"
SAMPLE_SIZE = 12_000


def read_idx(path: Path) -> np.ndarray:
    content = gzip.decompress(path.read_bytes())
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=DEBIAN_FOLDER)
    folder = parser.parse_args().folder
    images = read_idx(folder / "train-images-idx3-ubyte.gz")
    labels = read_idx(folder / "train-labels-idx1-ubyte.gz")

    # A plain random sample: balancing the classes would make the records dependent.
    chosen = np.random.default_rng(0).permutation(len(images))[:SAMPLE_SIZE]
    images, labels = images[chosen], labels[chosen]
    np.savez_compressed(TARGET / "sample.npz", images=images, labels=labels)
    dpscope.profile_source(images).save(TARGET / "profile.json")
    Image.fromarray(images[0]).save(TARGET / "record.png")
    Image.fromarray(images.mean(axis=0).round().astype(np.uint8)).save(TARGET / "mean.png")


if __name__ == "__main__":
    main()
