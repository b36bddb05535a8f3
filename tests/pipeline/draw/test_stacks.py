"""Tiles that are z stacks or time series."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
import tifffile

import panoloom
import scenes
from command import run
from panoloom.api.panorama import drawing_of
from panoloom.io.header import read_header
from panoloom.scene.errors import OutputError, PhotoError

SIZE = 403, 301  # Their proxies overhang them.
NAMES = ["empty", "DAPI"]


def subject():
    """Time × z × channel. The first plane is blank, and each other shows something else."""
    planes = np.zeros((2, 3, 2, 520, 700), np.uint16)
    for number, plane in enumerate(np.ndindex(2, 3)):
        planes[plane][1] = 100 + number * 8 * scenes.sheet(number, 700, 520)[..., 1].astype(int)
    return planes


def save(folder, planes, **kind):
    stated = {"axes": "TZCYX", "Channel": {"Name": NAMES}, "PhysicalSizeX": 0.5, "PhysicalSizeZ": 2}
    tiles, _ = scenes.tiles(np.moveaxis(planes, (3, 4), (0, 1)), 2, 2, SIZE)
    paths = [folder / f"{number}.tif" for number in range(4)]
    for path, tile in zip(paths, tiles, strict=True):
        stack = np.moveaxis(tile, (0, 1), (3, 4))
        tifffile.imwrite(path, stack, photometric="minisblack", metadata=stated, **kind)
    return paths


@pytest.fixture(scope="module")
def truth():
    return subject()


@pytest.fixture(scope="module")
def paths(tmp_path_factory, truth):
    return save(tmp_path_factory.mktemp("tiles"), truth, ome=True)


@pytest.fixture(scope="module")
def project(paths):
    return panoloom.align(paths, motion="flat")


@pytest.fixture(scope="module")
def panorama(project):
    (only,) = project.panoramas
    return only


@pytest.fixture(scope="module")
def picture(panorama):
    return panorama.render()


def test_every_plane_is_drawn_in_its_place(panorama, picture, truth):
    assert panorama.stack == (2, 3) and picture.shape == (2, 3, panorama.height, panorama.width, 2)
    left, top = np.rint(panorama.to_photo(0, [[0, 0]])[0]).astype(int)
    true = np.moveaxis(truth, 2, -1)[
        :, :, top : top + panorama.height, left : left + panorama.width
    ]
    errors = abs(picture - true.astype(float)).mean((2, 3, 4))
    assert (errors < 0.01 * true.mean((2, 3, 4))).all()
    assert (abs(picture - true.astype(float)).max((2, 3, 4)) < 0.01 * true.max((2, 3, 4))).all()
    assert not picture[..., 0].any()


def test_one_plane_or_a_region_is_a_part_of_the_whole(panorama, picture):
    assert (panorama.render(plane=(1, 2)) == picture[1, 2]).all()
    assert (panorama.render(region=(9, 8, 70, 60)) == picture[:, :, 8:68, 9:79]).all()
    for plane in [(2, 0), (0, -1), 1]:
        with pytest.raises(ValueError, match="plane"):
            panorama.render(plane=plane)


def test_the_file_holds_all_planes_with_their_names_and_sizes(panorama, picture, tmp_path):
    panorama.write(path := tmp_path / "a.ome.tif")
    with tifffile.TiffFile(path) as file:
        assert file.series[0].axes == "TZCYX" and len(file.series[0].levels) == 3
        assert (np.moveaxis(file.asarray(), 2, -1) == picture).all()
    panorama.write(path, scale=0.5, overwrite=True)
    said = read_header(path).acquisition
    assert [channel.name for channel in said.channels] == NAMES
    assert said.pixel_size == pytest.approx((1, 1)) and said.z_step == 2


def test_only_one_plane_is_held_at_a_time(panorama, tmp_path):
    store, held = drawing_of(panorama).cache.store, []

    def progress(stage, done, total):
        if stage == "Drawing":
            held.append(store._held_bytes)

    panorama.write(tmp_path / "a.ome.tif", progress=progress)
    assert max(held) == 4 * SIZE[0] * SIZE[1] * 2 * 2


@pytest.mark.slow
def test_the_bytes_are_the_same_on_any_threads_or_a_cluster(panorama, tmp_path):
    with ProcessPoolExecutor(2, get_context("spawn")) as executor:
        for name, options in enumerate([{"threads": 1}, {"threads": 3}, {"executor": executor}]):
            panorama.write(tmp_path / f"{name}.ome.tif", **options)
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1


def test_a_saved_project_draws_the_stack_again(project, picture, tmp_path):
    project.save(tmp_path / "a.json")
    assert (panoloom.Project.load(tmp_path / "a.json").panoramas[0].render() == picture).all()


def test_imagej_hyperstacks_give_the_same(truth, picture, tmp_path):
    (again,) = panoloom.stitch(save(tmp_path, truth, imagej=True), motion="flat")
    assert (again == picture).all()


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_one_file_may_hold_all_tiles_as_series(paths, picture, tmp_path, compression):
    with tifffile.TiffWriter(scan := tmp_path / "scan.ome.tif") as file:
        file.write(np.zeros((90, 90, 3), np.uint8))  # An overview.
        for path in paths:
            file.write(tifffile.imread(path), metadata={"axes": "TZCYX"}, compression=compression)
    project = panoloom.align([scan], motion="flat")
    assert [camera.index for camera in project.panoramas[0].cameras] == [0, 1, 2, 3]
    project.save(tmp_path / "a.json")
    assert (panoloom.Project.load(tmp_path / "a.json").panoramas[0].render() == picture).all()
    with pytest.raises(panoloom.ProjectError, match="series 0"):
        project.save(tmp_path / "a.pto")


def test_planes_to_look_at_share_one_range(truth, tmp_path):
    (shown,) = panoloom.align(save(tmp_path, truth.astype(np.int16), ome=True)).panoramas
    with pytest.warns(panoloom.LossWarning, match="stretched"):
        first, aligned, brighter = shown.render(depth=8)[0].mean((1, 2, 3))
    assert first < aligned < 0.8 * brighter


def test_what_holds_one_plane_is_refused(panorama, paths, tmp_path):
    with pytest.raises(OutputError, match=r"2 z stacks of 3 planes.*\.ome\.tif"):
        panorama.write(tmp_path / "a.tif")
    with pytest.raises(OutputError, match=r"\.ome\.tif"):
        panorama.write_layers(tmp_path / "layers")
    with pytest.raises(PhotoError, match="a frame is one picture"):
        panorama.renderer()(paths)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("options", ["a.jpg", "a.ome.tif --layers"])
def test_the_command_refuses_before_it_aligns(paths, tmp_path, options):
    line = f"stitch {paths[0].parent} --project a.json -o {options}"
    assert ".ome.tif" in run(line, 1, cwd=tmp_path).stderr and not any(tmp_path.iterdir())


def test_stacks_that_differ_are_named(truth, paths, tmp_path):
    odd = save(tmp_path, truth[:1], ome=True)[3]
    project = panoloom.align([*paths[:3], odd])
    cause = f"{odd}: it is a z stack of 3 planes, but others are each a time series"
    assert not project.panoramas and cause in project.unmatched[0].reason
