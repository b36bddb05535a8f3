"""Which frames of a video are chosen, for pans whose every place is known."""

import numpy as np
import pytest

import films
import scenes
from panoloom import _core


def choose(frames, patience=8, bits=8):
    chooser, chosen, held = _core.FrameChooser(patience), [], []
    for k, frame in enumerate(frames):
        now = chooser.add(np.ascontiguousarray(frame[..., 1:2]), bits)
        assert set(now) <= set(held)
        held, chosen = chooser.candidates(), chosen + now
        assert len(held) <= _core.MOST_CANDIDATE_FRAMES
        assert max(held, default=0) <= k
    chosen += chooser.finish()
    assert chosen == sorted(set(chosen))
    return chosen


def unseen(places, chosen):
    """The share of all that was filmed which no chosen frame shows."""
    shown = np.zeros((2, 500, 500), bool)
    for layer, own in zip(shown, (places, places[chosen]), strict=True):
        for x, y in np.rint(100 * own).astype(int):
            layer[y : y + 100, x : x + 100] = True
    return 1 - shown[1].sum() / shown[0].sum()


def assert_even_row(places, chosen, most, longest=0.55):
    x = np.sort(places[chosen, 0])
    assert np.diff(x).max() < longest
    assert x[0] - places[:, 0].min() < 0.06
    assert places[:, 0].max() - x[-1] < 0.06
    assert len(x) <= most


@pytest.mark.parametrize("step", [0.004, 0.02, 0.1, 0.3])
def test_any_pace_gives_few_frames_that_overlap_by_half(step):
    places = films.route((0, 1), (3, 1), step=step)
    assert_even_row(places, choose(films.slide(places)), most=13)


def test_a_shaky_pause_adds_nothing():
    shake = np.random.default_rng(0).normal(0, 0.006, (300, 2)) + (1, 1)
    places = np.vstack([films.route((0, 1), (1, 1)), shake, films.route((1, 1), (2, 1))])
    assert_even_row(places, choose(films.slide(places)), most=9)


def test_only_sharp_frames_are_chosen_though_most_are_blurred():
    places = films.route((0, 1), (3, 1), step=0.01)
    frames = [f if k % 4 == 1 else films.smeared(f, 5) for k, f in enumerate(films.slide(places))]
    chosen = choose(frames)
    assert {k % 4 for k in chosen} == {1}
    assert_even_row(places, chosen, most=13)


@pytest.mark.parametrize("start", [0.08, 0.3, 0.6, 1.5])
def test_a_pan_that_comes_back_reaches_both_ends_and_takes_no_view_twice(start):
    places = films.route((start, 1), (0, 1), (2, 1), (0, 1), (2, 1), (1, 1))
    frames = [f if k % 2 else films.smeared(f) for k, f in enumerate(films.slide(places))]
    assert_even_row(places, chosen := choose(frames), most=10)
    assert all(k % 2 for k in chosen)


def test_a_blurred_sweep_is_taken_again_on_a_sharp_way_back():
    out, back = films.route((0, 1), (2, 1)), films.route((2, 1), (0, 1))
    chosen = choose([*map(films.smeared, films.slide(out)), *films.slide(back)])
    assert unseen(back, [k - len(out) for k in chosen if k >= len(out)]) < 0.02


def test_rows_keep_their_corners():
    places = films.route((0, 0), (1.6, 0), (1.6, 0.6), (0, 0.6), (0, 1.2), (1.6, 1.2))
    chosen = choose(films.slide(places))
    assert unseen(places, chosen) < 0.01
    assert len(chosen) <= 24


def test_captions_bars_passers_by_noise_and_exposure_do_not_hold_the_view():
    places, rng = films.route((0, 1), (2, 1), step=0.01), np.random.default_rng(0)
    frames = []
    for k, frame in enumerate(films.slide(places)):
        frame[60:200, 130:190] = scenes.sheet(1)[:140, :60]
        frame = frame * (0.6 + 0.3 * np.sin(k / 9)) + rng.normal(0, 6, (*frame.shape[:2], 1))
        frame[:, :24] = frame[:, -24:] = 0
        frames.append(scenes.stamped(frame.clip(0, 255).astype(np.uint8)))
    assert_even_row(places, choose(frames), most=10, longest=0.7)


def test_a_cut_keeps_the_ends_on_both_sides_and_black_is_passed_over():
    first, second = films.route((0, 0), (0.9, 0)), films.route((3, 3), (3.9, 3))
    black = [np.zeros((240, 320, 3), np.uint8)] * 10
    chosen = np.array(choose(black + films.slide(first) + films.slide(second) + black)) - 10
    assert_even_row(first, chosen[chosen < len(first)], most=5)
    assert_even_row(second, chosen[chosen >= len(first)] - len(first), most=5)
    assert chosen.min() >= 0


@pytest.mark.parametrize(("patience", "count"), [(1, 32), (8, 4)])
def test_frames_that_cannot_be_followed_are_thinned_out(patience, count):
    noise = np.random.default_rng(0).integers(0, 256, (32, 240, 320, 3), np.uint8)
    assert len(choose(noise, patience)) == count


def test_ten_bits_choose_as_eight_do():
    frames = films.slide(films.route((0, 1), (1, 1)))
    deep = [np.rint(frame * (1023 / 255)).astype(np.uint16) for frame in frames]
    assert choose(deep, bits=10) == choose(frames)


@pytest.mark.parametrize(
    ("shape", "dtype", "bits"),
    [((99, 99, 3), "u1", 8), ((99, 99, 1), "f4", 8), ((99, 99, 1), "u1", 9), ((9, 99, 1), "u1", 8)],
)
def test_what_is_no_luma_is_refused(shape, dtype, bits):
    with pytest.raises(ValueError, match=r"luma|small"):
        _core.FrameChooser(8).add(np.zeros(shape, dtype), bits)
