"""Tiles that features cannot link: correlation, the stage, repeats and rails."""

import numpy as np
import pytest

import panoloom
import scenes
import slides
from aligned import members, whole
from slides import SIZE, counted, cut, extent, grid, misses, nuclei, photographed, texture


@pytest.fixture
def rng(request):
    return np.random.default_rng(getattr(request, "param", 0))


def seeds(count):
    return pytest.mark.parametrize("rng", range(count), indirect=True)


def specimen(rng, corners):
    """Only the middle of the slide shows anything."""
    height, width = shape = extent(corners)
    y, x = np.indices(shape)
    inside = np.hypot(x / width - 0.5, y / height - 0.5) < 0.27
    return counted(rng, cut(nuclei(rng, shape, height * width // 1500) * inside, corners))


@seeds(3)
def test_a_few_nuclei_in_a_thin_overlap(rng):
    corners = grid(rng, 3, 3)
    panorama = whole(counted(rng, cut(nuclei(rng, extent(corners), 330), corners)))
    assert panorama.motion == "flat" and misses(panorama, corners).max() < 1


def test_tiles_in_no_order_from_a_stage_that_was_moved_by_hand(rng):
    corners = rng.permutation(grid(rng, 3, 3, overlap=0.25, miss=40))
    panorama = whole(counted(rng, cut(nuclei(rng, extent(corners), 400), corners), peak=100))
    assert misses(panorama, corners).max() < 1


def shared_pattern(rng):
    """Dust, a lamp, and the gains of the sensor's pixels and columns."""
    dust = 1 - 0.5 * nuclei(rng, SIZE[::-1], 25)
    sensor = 1 + 0.01 * rng.standard_normal(SIZE[::-1]) + 0.01 * rng.standard_normal(SIZE[0])
    return dust * sensor * np.linspace(0.8, 1, SIZE[0])


def test_a_faint_subject_is_placed_through_the_dust(rng):
    corners, pattern = grid(rng, 3, 3), shared_pattern(rng)
    subject = 200 + 2 * texture(rng, extent(corners), 2)
    panorama = whole(photographed(rng, [tile * pattern for tile in cut(subject, corners)], 1))
    assert misses(panorama, corners).max() < 1.5


def test_what_all_tiles_share_links_nothing(rng):
    pattern = shared_pattern(rng)
    tiles = [(200 + 2 * texture(rng, SIZE[::-1], 2)) * pattern for _ in range(9)]
    assert panoloom.align(photographed(rng, tiles, 1)).panoramas == ()


@pytest.mark.parametrize("snake", [False, True], ids=["raster", "snake"])
@pytest.mark.parametrize("turned", [False, True], ids=["rows", "columns"])
def test_empty_tiles_follow_the_order(rng, snake, turned):
    corners = grid(rng, 5, 4, snake=snake)
    tiles = specimen(rng, corners)
    panorama = whole([np.ascontiguousarray(tile.T) for tile in tiles] if turned else tiles)
    errors = misses(panorama, corners[:, ::-1] if turned else corners)
    tied = np.array([camera.placed_by == "ties" for camera in panorama.cameras])
    assert errors[tied].max() < 1 and errors.max() < 10
    assert not tied[[0, 4, 15, 19]].any() and tied[[7, 12]].all()
    assert "photo 0" in panorama.verdict.placed_by_stage


@pytest.mark.parametrize(
    "axes",
    [[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[-1, 0], [0, 1]], [[0, -0.65], [0.65, 0]]],
    ids=["true", "swapped", "mirrored", "turned and in microns"],
)
def test_positions_count_whatever_the_stages_axes(rng, axes):
    corners, order = grid(rng, 5, 4), rng.permutation(20)
    tiles, nominal = specimen(rng, corners), grid(rng, 5, 4, miss=0)
    panorama = whole([tiles[k] for k in order], positions=nominal[order] @ np.array(axes))
    assert misses(panorama, corners[order]).max() < 10


def test_the_pixels_overrule_a_wrong_position(rng):
    corners = grid(rng, 3, 3)
    tiles = counted(rng, cut(nuclei(rng, extent(corners), 500), corners))
    positions = corners.copy()
    positions[8] += (90, -70)
    assert misses(whole(tiles, positions=positions), corners).max() < 1


def test_tiles_that_show_nothing_lie_where_they_are_said_to(rng):
    corners = grid(rng, 3, 2, overlap=-0.1)
    panorama = whole(counted(rng, [np.zeros(SIZE[::-1])] * 6), positions=corners)
    assert misses(panorama, corners).max() < 0.01 and panorama.verdict.grade == "unchecked"


@seeds(2)
def test_neither_order_nor_correlation_joins_unrelated_tiles(rng):
    tiles = counted(rng, [nuclei(rng, SIZE[::-1], 35) for _ in range(12)])
    assert panoloom.align(tiles).panoramas == ()


def test_two_slides_that_are_numbered_on_stay_two(rng):
    corners = grid(rng, 3, 2)
    tiles = [tile for _ in "ab" for tile in cut(nuclei(rng, extent(corners), 400), corners)]
    assert members(panoloom.align(counted(rng, tiles))) == [[*range(6)], [*range(6, 12)]]


def test_a_stray_within_the_order_and_a_dark_frame_after_it_are_left_out(rng):
    corners = grid(rng, 4, 3)
    tiles = cut(nuclei(rng, extent(corners), 800), corners)
    tiles[5] = nuclei(rng, SIZE[::-1], 80)
    project = panoloom.align(counted(rng, [*tiles, 0 * tiles[0]]))
    assert [photo.index for photo in project.unmatched] == [5, 12]


def printed(rng, corners, scratches):
    """One pattern again and again."""
    height, width = extent(corners)
    subject = np.tile(scenes.sheet(0, 85, 65, coarsest=20), (20, 20, 1))[:height, :width].copy()
    for top, left in rng.integers((height, width), size=(scratches, 2)):
        subject[top : top + 3, left : left + 12] = rng.integers(256)
    return photographed(rng, cut(subject, corners))


@seeds(3)
def test_scratches_tell_the_repeats_apart(rng):
    corners = grid(rng, 3, 2, overlap=0.3)
    panorama = whole(printed(rng, corners, 90))
    assert misses(panorama, corners).max() < 0.5 and panorama.verdict.grade == "good"


def test_where_nothing_tells_repeats_apart_the_verdict_says_so_and_positions_help(rng):
    corners = grid(rng, 3, 2, overlap=0.3)
    tiles = printed(rng, corners, 0)
    verdict = whole(tiles).verdict
    assert verdict.grade == "poor" and "repeats" in verdict.advice[0]
    assert misses(whole(tiles, positions=grid(rng, 3, 2, 0.3, miss=0)), corners).max() < 0.5


def ruled(rng, shape, specks):
    """A counting chamber."""
    chamber = np.full(shape, 170, np.float32)
    chamber[::25] = chamber[:, ::25] = 250
    return slides.smooth(chamber, 0.8) * (1 - 0.7 * nuclei(rng, shape, specks))


@seeds(3)
def test_a_fine_grid_is_placed_by_the_cells_on_it(rng):
    corners = grid(rng, 3, 2, overlap=0.25)
    panorama = whole(photographed(rng, cut(ruled(rng, extent(corners), 70), corners)))
    assert misses(panorama, corners).max() < 0.5


@seeds(3)
def test_other_fields_of_the_same_grid_are_not_taken_for_neighbours(rng):
    fields = [
        ruled(rng, (330, 430), 30)[y:, x:][:300, :400] for x, y in rng.integers(25, size=(4, 2))
    ]
    assert all(
        p.verdict.grade == "poor" for p in panoloom.align(photographed(rng, fields)).panoramas
    )


@seeds(8)
def test_order_alone_joins_nothing(rng):
    corners = grid(rng, 4, 2)
    others = [nuclei(rng, SIZE[::-1], 3) for _ in range(4)]
    tiles = counted(rng, cut(nuclei(rng, extent(corners), 600), corners) + others)
    assert members(panoloom.align(tiles)) == [[*range(8)]]


def test_a_mistyped_position_loses_only_its_own_tile(rng):
    corners = grid(rng, 3, 2)
    tiles = counted(
        rng, [*cut(nuclei(rng, extent(corners), 400), corners)[:5], np.zeros(SIZE[::-1])]
    )
    project = panoloom.align(tiles, positions=[*corners[:5], (9e8, 250)])
    assert members(project) == [[*range(5)]]


def test_a_long_lens_in_even_steps_is_no_stage(rng):
    views = [v for pitch in (0, 8) for v in scenes.row(6, step=11, pitch=pitch, hfov=15)]
    photos = scenes.shoot_all(scenes.world(), views)
    photos[-1] = scenes.faded(photos[-1], 0)
    [panorama] = panoloom.align(photographed(rng, photos)).panoramas
    assert panorama.motion == "rotation" and len(panorama.cameras) == 11


@seeds(2)
def test_one_crossing_of_long_lines_is_no_link(rng):
    corners = grid(rng, 3, 3, overlap=0.13)
    drawing = np.full(extent(corners), 235, np.float32)
    for k, (top, left) in enumerate(rng.integers(drawing.shape, size=(190, 2))):
        down, across = np.roll([2, rng.integers(30, 450)], k)
        drawing[top : top + down, left : left + across] = 40
    panorama = whole(photographed(rng, cut(slides.smooth(drawing, 0.8), corners)))
    assert misses(panorama, corners).max() < 5


def test_a_rail_stays_straight_on_a_tipped_mount_with_a_distorting_lens(rng):
    count, step = 24, 280
    strip = sum(texture(rng, (400, count * step + 300), sigma) for sigma in (1.5, 5))
    view = scenes.View(yaw=1, pitch=1.5, hfov=48, size=SIZE, distortion=-0.02)
    rays = view.rays(scenes._pixel_grid(*SIZE))
    ground = view.focal * rays[..., :2] / rays[..., 2:] + (250, 200)
    sheet = scenes._to_bytes(128 + 22 * strip)
    panorama = whole([scenes._sample(sheet, ground + (k * step, 0)).numpy() for k in range(count)])
    assert panorama.motion == "flat"
    middles = np.vstack([panorama.to_canvas(k, [view.centre]) for k in range(count)])
    assert np.abs(middles - np.linspace(middles[0], middles[-1], count)).max() < 1
    assert np.linalg.norm(middles[-1] - middles[0]) == pytest.approx((count - 1) * step, rel=0.01)


def test_the_result_is_the_same_on_any_number_of_threads(rng):
    tiles = specimen(rng, grid(rng, 5, 4, snake=True))
    assert np.array_equal(*(panoloom.stitch(tiles, threads=n)[0] for n in (1, 3)))
