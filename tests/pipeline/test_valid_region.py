"""What lies outside a lens's valid region is neither matched nor drawn."""

from dataclasses import replace

import numpy as np
import pytest

import panoloom
import scenes
from aligned import error
from given import psnr, truth
from panoloom import stages
from panoloom.api.project import project_of
from panoloom.io.sources import sources_of
from panoloom.pipeline.frames.cache import PhotoCache
from panoloom.pipeline.pile import Known, align_pile
from panoloom.runtime.workers import Workers
from panoloom.scene.lens import ValidRegion
from panoloom.scene.options import Picture

VIEWS = scenes.row(4, step=20)
Y, X = np.indices((360, 480))
REGIONS = {
    "circle": (ValidRegion(circle=(240, 180, 175)), np.hypot(X - 240, Y - 180) < 178),
    "rectangle": (
        ValidRegion(rectangle=(60, 40, 430, 300)),
        (abs(X - 245) < 188) & (abs(Y - 170) < 133),
    ),
}


@pytest.fixture(scope="module", params=REGIONS)
def framed(request):
    """The region, and a panorama of photos that all have the same busy frame round it."""
    region, inside = REGIONS[request.param]
    frame = scenes.sheet(7, 480, 360, coarsest=12)
    shot = scenes.shoot_all(scenes.world(), VIEWS)
    photos = [np.where(inside[..., None], photo, frame) for photo in shot]
    known, cache = Known(valid=dict.fromkeys(range(4), region)), PhotoCache()
    alignment = align_pile(sources_of(photos), known, Picture(), cache, Workers())
    [panorama] = project_of(alignment, cache).panoramas
    return region, photos, panorama


def test_the_frame_misleads_no_camera_and_does_not_show(framed):
    _, _, panorama = framed
    assert len(panorama.cameras) == 4 and error(panorama, VIEWS) < 1
    assert psnr(panorama.render(), truth(panorama, VIEWS)) > 33
    uncropped = panorama.with_options(crop="none")
    picture = uncropped.render(alpha=True)
    shown = picture[..., 3] == 255
    assert psnr(picture[shown][:, :3], truth(uncropped, VIEWS)[shown]) > 33


def test_cameras_and_projects_keep_the_region(framed, tmp_path):
    region, photos, panorama = framed
    panoloom.Project((panorama,), ()).save(tmp_path / "p.json")
    [loaded] = panoloom.Project.load(tmp_path / "p.json").panoramas
    assert [camera.valid for camera in loaded.cameras] == [region] * 4
    assert np.array_equal(loaded.with_photos(photos).render(), panorama.render())
    whole_frames = [replace(camera, valid=ValidRegion()) for camera in loaded.cameras]
    assert stages.from_cameras(photos, whole_frames).width > panorama.width + 50


@pytest.mark.parametrize(
    "wrong", [{"circle": (1, 1, 0)}, {"rectangle": (5, 0, 5, 9)}, {"circle": (np.nan, 1, 1)}]
)
def test_an_empty_region_is_refused(wrong):
    with pytest.raises(ValueError, match="valid region"):
        ValidRegion(**wrong)
