"""A real Dask scheduler and two worker processes, all on loopback."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import distributed
import numpy as np
import pytest

import panoloom
import scenes
from command import run, save_all
from loopback import LOOPBACK, scheduler, worker
from panoloom.cli.run import Run
from panoloom.cli.settings import Settings

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    with ExitStack() as stack:
        address = stack.enter_context(scheduler()).scheduler_address
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        workers = {name: stack.enter_context(worker(address, name, folder)) for name in "ab"}
        client.wait_for_workers(2, timeout=60)
        executor = client.get_executor(pure=False)
        yield SimpleNamespace(address=address, client=client, executor=executor, workers=workers)


@pytest.fixture(scope="module")
def pile(tmp_path_factory):
    """A ring, a pair in 16 bits, a stray and a file that is no photo."""
    ring = scenes.shoot_all(scenes.world(), scenes.ring(9))
    pair = [photo * np.uint16(16) for photo in scenes.shoot_all(scenes.world(1), scenes.row(2))]
    folder = tmp_path_factory.mktemp("cluster") / "photos"
    paths = save_all(folder, [*ring, *pair, scenes.sheet()[:360, :480], ring[0]])
    paths[-1].write_bytes(paths[-1].read_bytes()[:9000])
    return paths


@contextmanager
def using_both(cluster):
    def finished():
        counts = cluster.client.run(lambda dask_worker: dask_worker.state.executed_count)
        return np.array([counts[address] for address in sorted(counts)])

    before = finished()
    yield
    assert (finished() > before).tolist() == [True, True]


def files_in(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_the_command_writes_the_same_files(cluster, pile):
    def stitch(folder, more=""):
        Path(folder).mkdir()
        run(f"stitch {pile[0].parent} -o {folder}/pano.png --project {folder}/p.json {more}")
        return files_in(folder)

    with using_both(cluster):
        spread = stitch("spread", f"--cluster {cluster.address}")
    assert len(spread) == 3 and spread == stitch("local")


def test_arrays_and_masks_travel_too(cluster):
    photos = scenes.shoot_all(scenes.world(), scenes.row(4))
    mask = np.zeros((360, 480), bool)
    mask[100:200, :60] = True
    options = {"exclude": {1: mask}, "keep": {2: mask}, "projection": "panini", "scale": 0.7}
    with using_both(cluster):
        (spread,) = panoloom.stitch(photos, executor=cluster.executor, **options)
    assert np.array_equal(spread, panoloom.stitch(photos, **options)[0])


@pytest.mark.parametrize("name", ["pano.jpg", "pano.tif", "pano.dzi"])
def test_both_workers_draw_one_large_panorama(cluster, pile, name):
    (panorama,) = panoloom.align(pile[:9], scale=5, fov=60, projection="spherical").panoramas
    Path("local").mkdir()
    Path("spread").mkdir()
    panorama.write(f"local/{name}")
    with using_both(cluster):
        panorama.write(f"spread/{name}", executor=cluster.executor)
    assert files_in("spread") == files_in("local")


def test_a_workers_error_arrives_as_itself(cluster):
    paths = save_all("photos", scenes.shoot_all(scenes.world(), scenes.row(2)))
    (panorama,) = panoloom.align(paths).panoramas
    paths[1].unlink()
    with pytest.raises(panoloom.PhotoError, match=r"1\.png"):
        panorama.write("pano.jpg", executor=cluster.executor)
    assert list(Path().iterdir()) == [Path("photos")]


def test_an_unreachable_scheduler_is_named(pile, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "0.5s")
    with socket.socket() as closed:
        closed.bind((LOOPBACK, 0))  # It is ours, and does not listen.
        address = f"tcp://{LOOPBACK}:{closed.getsockname()[1]}"
        message = run(f"stitch {pile[0].parent} --cluster {address}", 1).stderr
    assert f"cannot reach a Dask scheduler at {address}" in message


def test_a_scheduler_without_workers_is_given_up_on(monkeypatch):
    monkeypatch.setattr("panoloom.cli.cluster.PATIENCE_S", 0.5)
    monkeypatch.setattr("panoloom.cli.cluster._LOOK_EVERY_S", 0.1)
    with scheduler() as empty, pytest.raises(panoloom.PanoloomError, match="has no workers"):
        Run(Settings(cluster=empty.scheduler_address))


def test_a_late_worker_is_waited_for(tmp_path, capsys):
    with scheduler() as empty, worker(empty.scheduler_address, "late", tmp_path):
        Run(Settings(cluster=empty.scheduler_address)).close()
        assert len(empty.scheduler.workers) == 1
    assert "for a worker to join" in capsys.readouterr().err


def test_a_worker_may_be_killed_midway(cluster, pile):
    """The last test, as it leaves one worker."""
    (panorama,) = panoloom.align(pile[:9], scale=5).panoramas
    victim, client = cluster.workers["a"], cluster.client
    (address,) = (at for at, w in client.scheduler_info()["workers"].items() if w["name"] == "a")
    interrupted, deadline = [], time.monotonic() + 60

    def kill_it_at_work():
        while not (tasks := client.processing()[address]) and not Path("spread.jpg").exists():
            assert time.monotonic() < deadline
        victim.kill()
        interrupted.extend(tasks)

    with ThreadPoolExecutor(1) as pool:
        killing = pool.submit(kill_it_at_work)
        panorama.write("spread.jpg", executor=cluster.executor)
        killing.result()
    assert interrupted and victim.wait() < 0
    panorama.write("local.jpg")
    assert Path("spread.jpg").read_bytes() == Path("local.jpg").read_bytes()
