"""Regions, labels, features and LPIPS."""

import functools
import hashlib
import http.server
import math
import threading

import lpips
import numpy as np
import pytest
import torch
import torchvision

from dpscope import Records, profile_source, reconstruction_floor
from dpscope.reconstruction import backbone
from dpscope.reconstruction.profile import rows_of
from dpscope.reconstruction.spaces import sample_of
from tests.cases import bundled, leaking

DIGITS = bundled("mnist", 300)
MIDDLE = np.pad(np.ones((8, 8), bool), 10)


def features_of(records, **options):
    sample = sample_of(records, **options)
    return torch.cat(list(sample.chunks(np.arange(sample.size)))).cpu().numpy()


def test_a_region_is_its_pixels_alone():
    region = profile_source(DIGITS, region=MIDDLE)
    cropped = profile_source(DIGITS.values[:, 10:18, 10:18])
    assert (region.space, region.dimension, region.peak) == ("region", 64, 1)
    assert (region.variance, rows_of(region)) == (cropped.variance, rows_of(cropped))


def test_colour_may_come_first_or_last():
    colour = np.random.default_rng(0).integers(0, 256, (20, 28, 28, 3), np.uint8)
    expected = colour[:, MIDDLE].reshape(20, -1) / 255
    for images in (colour, colour.transpose(0, 3, 1, 2)):
        assert (features_of(images, region=MIDDLE) == expected).all()


def test_a_function_gives_the_features():
    def row_sums(images):
        return images.sum(axis=2, dtype=float)

    custom = profile_source(DIGITS, space=row_sums)
    assert custom == profile_source(row_sums(DIGITS.values), space="features")
    assert (custom.space, custom.dimension, custom.peak) == ("features", 28, None)


def test_labels_never_beat_their_exact_limit(monkeypatch):
    monkeypatch.setattr("dpscope.reconstruction.stages.MAX_WEIGHTED_RECORDS", 3000)
    labels = np.random.default_rng(0).choice(["cat", "dog"], 8000)
    profile = profile_source(labels, space="labels")
    assert profile.variance == pytest.approx(0.5, abs=0.01)
    for flip in (0.5 - 1e-3, 0.3, 0.1, 1e-9):
        # A label that is flipped this often leaks so much, and leaves that Brier score.
        nats = math.log(2) + flip * math.log(flip) + (1 - flip) * math.log1p(-flip)
        assert reconstruction_floor(leaking(nats), profile).squared_error <= 2 * flip * (1 - flip)
    assert reconstruction_floor(leaking(0.01), profile).relative_error > 0.8
    assert profile_source(DIGITS, space="labels").dimension == 10


@pytest.mark.parametrize(
    ("records", "options", "message"),
    [
        (DIGITS, {"region": np.zeros((28, 28), bool)}, "marks a pixel or more"),
        (DIGITS, {"region": MIDDLE[1:]}, r"shape \(28, 28\)"),
        (DIGITS, {"space": "region"}, "region must be given"),
        (DIGITS, {"space": "labels", "region": MIDDLE}, "region must be given"),
        (np.ones((9, 4)), {"space": "lpips"}, "must be images"),
        (np.full((9, 8, 8), 2.0), {"space": "lpips"}, "from 0 to 1"),
        (DIGITS, {"space": "lpips"}, "needs AlexNet's weights.*--download-weights"),
        (DIGITS, {"space": "lpips", "lpips_weights": "none.pth"}, "must be a file"),
        (DIGITS, {"space": "lpips", "lpips_weights": __file__}, "damaged or holds something else"),
        (Records(values=DIGITS.values, labels=None, notes=()), {"space": "labels"}, "got none"),
        (DIGITS, {"space": lambda images: images[:1]}, "one row for each record"),
        (DIGITS, {"space": lambda images: np.full(len(images), np.nan)}, "finite"),
    ],
)
def test_refusals(records, options, message):
    with pytest.raises(ValueError, match=message):
        profile_source(records, **options)


@pytest.mark.filterwarnings("ignore:.*deprecated:UserWarning")
def test_squared_distances_are_the_lpips_packages_own(weights, monkeypatch):
    """The package builds itself as it would for anyone, and finds the real backbone."""
    state, alexnet = torch.load(weights), torchvision.models.alexnet

    def pretrained_alexnet(pretrained):
        model = alexnet()
        assert not model.load_state_dict(state, strict=False).unexpected_keys
        return model

    monkeypatch.setattr(torchvision.models, "alexnet", pretrained_alexnet)
    package = lpips.LPIPS(net="alex", verbose=False)
    tiles = np.pad(bundled("fashion-mnist", 48).values, [(0, 0), (2, 2), (2, 2)])
    colour = tiles.reshape(4, 3, 2, 2, 32, 32).transpose(0, 2, 4, 3, 5, 1).reshape(4, 64, 64, 3)
    colour = np.concatenate([colour, 255 - colour[:, ::-1]])
    for images in (colour, colour[..., 0]):
        features = features_of(images, space="lpips", lpips_weights=weights, device="cpu")
        planes = torch.tensor(images / 255).float().reshape(8, 64, 64, -1).permute(0, 3, 1, 2)
        with torch.no_grad():
            theirs = package(planes[1:], planes[:-1], normalize=True).flatten().numpy()
        assert features.shape == (8, 31_872)
        assert theirs.min() > 0.1
        assert (np.diff(features, axis=0) ** 2).sum(axis=1) == pytest.approx(theirs, abs=1e-5)


def test_a_blind_guess_in_lpips_is_as_far_off_as_the_paper_found(weights, monkeypatch):
    monkeypatch.setenv(backbone.VARIABLE, str(weights))
    profile = profile_source(DIGITS, space="lpips")
    assert profile.variance == pytest.approx(0.1338, rel=0.05)
    assert 0.5 < reconstruction_floor(leaking(0.03), profile).relative_error < 0.95


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Stands in for torchvision's server, with one good file and one whose checksum is wrong."""
    content = b"weights" * 500_000
    good = f"alexnet-{hashlib.sha256(content).hexdigest()[:8]}.pth"
    for name in (good, "alexnet-00000000.pth"):
        (tmp_path / name).write_bytes(content)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        yield lambda name: monkeypatch.setattr(backbone, "URL", f"{address}/{name or good}")
        server.shutdown()


def test_a_download_lands_where_it_is_looked_for(served):
    assert torchvision.models.AlexNet_Weights.IMAGENET1K_V1.url == backbone.URL
    served(None)
    saved = backbone.download_weights((shares := []).append)
    assert (backbone.find_weights(), saved.stat().st_size, shares[-1]) == (saved, 3_500_000, 1)


@pytest.mark.parametrize(("name", "cause"), [("alexnet-00000000.pth", "checksum"), ("gone", "404")])
def test_a_failed_download_leaves_nothing(served, tmp_path, name, cause):
    served(name)
    with pytest.raises(ValueError, match=cause):
        backbone.download_weights()
    assert not list((tmp_path / "torch" / "hub" / "checkpoints").iterdir())


@pytest.mark.parametrize("damage", [b"", b"Weights" * 500_000], ids=["empty", "same size"])
def test_a_damaged_copy_is_fetched_again(served, damage):
    served(None)
    backbone.download_weights()
    (saved := backbone.find_weights()).write_bytes(damage)
    with pytest.raises(backbone.MissingWeightsError):
        backbone.find_weights()
    assert backbone.download_weights() == backbone.find_weights() == saved


@pytest.mark.parametrize("obstacle", ["a file for a folder", "a folder for the file"])
def test_weights_that_cannot_be_kept_are_refused_with_the_place(served, tmp_path, obstacle):
    served(None)
    if obstacle == "a file for a folder":
        (tmp_path / "torch").touch()
    else:
        (saved := backbone.download_weights()).unlink()
        saved.mkdir()
    with pytest.raises(backbone.MissingWeightsError):
        backbone.find_weights()
    with pytest.raises(ValueError, match=r"Cannot download.*directory.*torch"):
        backbone.download_weights()
