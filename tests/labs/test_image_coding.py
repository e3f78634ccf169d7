import numpy as np
import pytest
import scipy
from sklearn.decomposition import PCA

from benchmarks.results_media import played
from chalknet.data import photos
from chalknet.data.dataset import Dataset
from chalknet.data.media import Media
from chalknet.engine.timeline import Timeline
from chalknet.errors import InputError
from chalknet.labs.applications.image_coding import ImageCoding
from tests.labs.soundness import assert_sound


def given(pixels, **settings):
    data, change = ImageCoding.start().receive("picture", Media(pixels, "mine.png"))
    return ImageCoding.start(data, **change.values, **settings)


@pytest.mark.parametrize("photo", ["camera", "grass"])
@pytest.mark.parametrize("seed", range(3))
def test_gha_comes_within_a_decibel_of_the_svd_in_fifteen_seconds(photo, seed):
    metrics = played(ImageCoding.start(photo=photo, seed=seed), 15).measure()
    assert metrics["svd_psnr"] - 1 < metrics["psnr"] < metrics["svd_psnr"] + 0.1


def test_quality_and_bits_equal_an_independent_coder():
    lab = ImageCoding.start(method="svd", quantum=20)
    lab.learner.advance(1)
    peer = PCA(8, svd_solver="full").fit(lab.blocks)
    symbols = np.round(peer.transform(lab.blocks) / 20)
    error = np.mean((peer.inverse_transform(20 * symbols).clip(0, 255) - lab.blocks) ** 2)
    bits = sum(scipy.stats.entropy(np.unique(column, return_counts=True)[1], base=2) for column in symbols.T)
    assert lab.measure()["psnr"] == pytest.approx(10 * np.log10(255**2 / error), abs=1e-8)
    assert lab.measure()["bits_per_pixel"] == pytest.approx(bits / 64, abs=1e-8)


def test_all_the_masks_unrounded_lose_nothing():
    lab = ImageCoding.start(method="svd", components=64, quantum=0)
    lab.learner.advance(1)
    assert lab.measure()["psnr"] == pytest.approx(99)


def test_blocks_are_squares_of_the_picture_in_reading_order():
    pixels = np.arange(16.0 * 24).reshape(16, 24)
    blocks = photos.to_blocks(pixels)
    assert np.array_equal(blocks[4], pixels[8:, 8:16].ravel())
    assert np.array_equal(photos.from_blocks(blocks, pixels.shape), pixels)


@pytest.mark.parametrize(("shape", "fitted"), [((16, 16), (16, 16)), ((37, 100), (32, 96)), ((512, 17), (256, 8))])
def test_a_picture_of_any_shape_is_coded(shape, fitted):
    run = Timeline.starting(given(np.random.default_rng(0).random(shape)))
    assert run.advance(50) == 50
    assert run.lab.pixels.shape == fitted
    assert_sound(run)


def test_a_blank_picture_waits_and_says_why():
    lab = given(np.ones((64, 64)))
    assert lab.status.kind == "waiting"
    assert "alike" in lab.status.message
    assert_sound(Timeline.starting(lab))


def test_what_is_no_usable_picture_is_refused():
    with pytest.raises(InputError, match="too small"):
        given(np.ones((15, 64)))
    with pytest.raises(InputError, match="takes a picture"):
        given(np.ones(64))
    with pytest.raises(InputError, match="not a table"):
        ImageCoding.start(Dataset.of(np.ones((20, 20))))
