"""Layers: each warped photo with its seam mask."""

from pathlib import Path

import numpy as np
import pytest

import panoloom
import scenes
from aligned import whole
from command import pixels_of, run, save_all
from given import depths, given, psnr
from scenes import View

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

VIEWS = [View(yaw=-25, stops=0.4), View(roll=8), View(yaw=25, stops=-0.4)]
SPHERE = scenes.sphere(size=(120, 120))


@pytest.fixture(scope="module")
def photos():
    return scenes.shoot_all(scenes.world(), VIEWS)


def stack(folder="layers"):
    """The layers, and their masks as flags."""
    masks = sorted(Path(folder).glob("*-mask.tif"))
    assert len(list(Path(folder).iterdir())) == 2 * len(masks)
    layers = [pixels_of(str(mask).replace("-mask.tif", ".tif")) for mask in masks]
    return np.array(layers), np.array([pixels_of(mask) for mask in masks]) == 255


def composite(layers, masks):
    return (layers * masks[..., None]).sum(axis=0)


@pytest.mark.parametrize("options", [{}, {"scale": 0.4}, {"blend": "none"}], ids=str)
def test_the_masks_partition_the_picture_and_the_layers_make_it_up(photos, options):
    panorama = whole(photos, crop="none", **options)
    panorama.write_layers("layers")
    (layers, masks), picture = stack(), panorama.render(alpha=True)
    assert np.array_equal(masks.sum(axis=0), picture[..., 3] > 0)
    assert np.array_equal(np.where(masks.any(0), masks.argmax(0), -1), panorama.owners())
    assert psnr(composite(layers, masks), picture) > 50


@pytest.mark.parametrize(
    "options",
    [{"projection": name} for name in ("spherical", "transverse-mercator", "panini", "cube")]
    + [{"projection": "fisheye", "fov": 220}]
    + [pytest.param({"projection": "stereographic", "fov": 330}, marks=pytest.mark.slow)]
    + [{"fov": 100, "pitch": 70}, {"projection": "spherical", "yaw": 77, "fov": 200}],
    ids=str,
)
def test_each_layer_holds_all_of_its_photo(options):
    panorama = given(SPHERE, scenes.shoot_all(scenes.waves(), SPHERE), crop="none", **options)
    panorama.write_layers("layers")
    (layers, masks), seen = stack(), depths(panorama, SPHERE)
    assert layers[seen > 1.5][:, 3].all() and not layers[seen < -1.5].any()
    assert (masks.sum(axis=0) == 1).all()
    assert psnr(composite(layers, masks), panorama.render(alpha=True)) > 36


def test_layers_keep_the_depth_and_lack_what_is_excluded(photos):
    pile = [photo[..., 1] * np.uint16(257) for photo in photos]
    mask = np.zeros((360, 480), bool)
    mask[100:200, 200:300] = True
    panorama = whole(pile, exclude={1: mask})
    panorama.write_layers("layers")
    layers, masks = stack()
    assert (layers.dtype, layers.shape[-1]) == (np.uint16, 2)
    x, y = panorama.to_canvas(1, np.argwhere(mask)[:, ::-1]).round().astype(int).T
    assert not layers[1, y, x].any()
    assert psnr(composite(layers, masks) / 257, panorama.render(alpha=True) / 257) > 50


def test_force_replaces_layers_but_never_other_files(photos):
    save_all("photos", photos)
    run("stitch photos -o pano.png --layers --scale 0.5")
    run("stitch photos -o pano.png --layers --force")
    assert psnr(composite(*stack("pano-layers"))[..., :3], pixels_of("pano.png")) > 50
    for foreign in ("001-0-retouched.tif", ".notes"):
        Path("pano-layers", foreign).write_text("mine")
        before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        assert foreign in run("stitch photos -o pano.png --layers --force --scale 0.5", 1).stderr
        assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        Path("pano-layers", foreign).unlink()


def test_layers_replace_nothing_unasked(photos):
    panorama = whole(save_all("photos", photos), scale=0.3)
    panorama.write_layers("layers")
    with pytest.raises(panoloom.OutputError, match="already exists"):
        panorama.write_layers("layers", overwrite=False)
    with pytest.raises(panoloom.OutputError, match="is an input"):
        panorama.write_layers("photos")
    assert len(list(Path("photos").iterdir())) == 3
