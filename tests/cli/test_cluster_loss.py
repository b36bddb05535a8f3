"""Clusters and executors that break in the middle of a run. All is on loopback."""

import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import distributed
import pytest

import panoloom
import scenes
from command import save_all
from loopback import LOOPBACK, scheduler, worker
from panoloom.cli import cluster
from panoloom.runtime.workers import Workers

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

PATIENCE_S = 3  # Six heartbeats.
SCHEDULER = f"""
import asyncio, distributed
async def serve():
    async with distributed.Scheduler(
        host="{LOOPBACK}", port=0, dashboard=False, dashboard_address="{LOOPBACK}:0"
    ) as scheduler:
        print(scheduler.address, flush=True)
        await scheduler.finished()
asyncio.run(serve())
"""
# The command, impatient, which sends a signal to a process when a stage begins.
COMMAND = f"""
import os, sys
from panoloom.cli import cluster, main, timings
cluster.PATIENCE_S, cluster._LOOK_EVERY_S, cluster._CLOSING_S = {PATIENCE_S}, 0.1, 0.2
when, victim, number = (sys.argv.pop(1) for _ in range(3))
def enter(self, stage, signals=[int(number)]):
    if stage == when and signals:
        os.kill(int(victim), signals.pop())
timings.Timings.enter = enter
main()
"""


@contextmanager
def processes(folder):
    """A scheduler's address, and it and its one worker by name."""
    line = [sys.executable, "-c", SCHEDULER]
    with ExitStack() as stack:
        first = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        stack.enter_context(first)
        stack.callback(first.kill)
        address = first.stdout.readline().strip()
        second = stack.enter_context(worker(address, "only", folder))
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=60)
        yield address, {"scheduler": first, "worker": second}


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Two panoramas."""
    pile = [p for seed in (0, 1) for p in scenes.shoot_all(scenes.world(seed), scenes.row(2))]
    return save_all(tmp_path_factory.mktemp("loss") / "photos", pile)


@pytest.fixture
def dask_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("dask")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("victim", "number", "stage", "output", "cause"),
    [
        ("worker", signal.SIGKILL, "Drawing", "a.webp", "has no workers to run jobs"),
        ("worker", signal.SIGSTOP, "Adjusting", "a.jpg", "has no workers that answer"),
        ("scheduler", signal.SIGKILL, "Reading", "a.jpg", "is gone"),
        ("scheduler", signal.SIGSTOP, "Drawing", "a.dzi", "no longer answers"),
    ],
)
def test_the_command_ends_and_says_why(photos, dask_folder, victim, number, stage, output, cause):
    with processes(dask_folder) as (address, running):
        line = [sys.executable, "-c", COMMAND, stage, str(running[victim].pid), str(int(number))]
        line += ["stitch", *photos, "-o", output, "--cluster", address]
        result = subprocess.run(line, capture_output=True, text=True, timeout=120)
    assert result.returncode == 1 and not list(Path().iterdir())
    messages = result.stderr.splitlines()
    assert messages and all(f"the Dask scheduler at {address} {cause}" in m for m in messages)


def test_a_scheduler_that_is_frozen_from_the_start(photos):
    script = "from panoloom.cli import cluster, main; cluster._CONNECTING_S = 0.5; main()"
    with socket.create_server((LOOPBACK, 0)) as mute:
        address = f"tcp://{LOOPBACK}:{mute.getsockname()[1]}"
        line = [sys.executable, "-c", script, "stitch", *photos, "--cluster", address]
        result = subprocess.run(line, capture_output=True, text=True, timeout=120)
    assert result.returncode == 1
    assert f"cannot reach a Dask scheduler at {address}: it does not answer" in result.stderr


@pytest.mark.slow
def test_a_new_worker_takes_over_and_a_long_job_is_no_silence(dask_folder, monkeypatch):
    monkeypatch.setattr(cluster, "_LOOK_EVERY_S", 0.1)
    with scheduler() as local, cluster.Cluster(address := local.scheduler_address) as executor:
        with worker(address, "old", dask_folder):
            executor.submit(int).result()
        job = executor.submit(os.getpid)
        with worker(address, "new", dask_folder) as new:
            assert job.result() == new.pid
            monkeypatch.setattr(cluster, "PATIENCE_S", PATIENCE_S)
            executor.submit(time.sleep, PATIENCE_S + 0.5).result()


@pytest.mark.slow
def test_a_worker_that_pauses_for_good_is_given_up(dask_folder, monkeypatch):
    def pause(dask_worker):
        dask_worker.status = distributed.Status.paused

    monkeypatch.setattr(cluster, "_LOOK_EVERY_S", 0.1)
    with (
        scheduler() as local,
        cluster.Cluster(address := local.scheduler_address) as executor,
        worker(address, "full", dask_folder),
        distributed.Client(address, set_as_default=False) as client,
    ):
        executor.submit(int).result()
        client.run(pause)
        monkeypatch.setattr(cluster, "PATIENCE_S", 1)
        with pytest.raises(panoloom.PanoloomError, match="no workers to run jobs"):
            executor.submit(int).result()


def test_a_cluster_that_was_given_up_is_not_waited_for_again(monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_S", 0.5)
    monkeypatch.setattr(cluster, "_LOOK_EVERY_S", 0.1)
    with scheduler() as empty, cluster.Cluster(empty.scheduler_address) as executor:
        with pytest.raises(panoloom.PanoloomError, match="has no workers"):
            executor.submit(int).result()
        with pytest.raises(panoloom.PanoloomError, match="has no workers"):
            executor.submit(int)


@pytest.mark.slow
def test_a_callers_dask_executor_that_loses_its_scheduler(dask_folder):
    with processes(dask_folder) as (address, running):
        client = distributed.Client(address, set_as_default=False)
        workers = Workers(executor=client.get_executor(pure=False))
        results = workers.spread("Waiting", time.sleep, [0, 100])
        client.submit(int).result()
        with pytest.raises(panoloom.PanoloomError, match="lost its scheduler"):
            for _ in results:
                running["scheduler"].kill()
        client.close(5)


def test_a_pool_whose_process_dies():
    spawn = multiprocessing.get_context("spawn")
    with (
        ProcessPoolExecutor(1, spawn, initializer=os._exit, initargs=[1]) as pool,
        pytest.raises(panoloom.PanoloomError, match="the executor failed: BrokenProcessPool"),
    ):
        list(Workers(executor=pool).spread("Counting", abs, [1, 2]))


def test_an_executor_that_is_shut_down_leaves_no_file(photos):
    panorama = panoloom.align(photos[:2]).panoramas[0]
    pool = ThreadPoolExecutor(1)
    pool.shutdown()
    with pytest.raises(panoloom.PanoloomError, match=r"the executor failed: .*after shutdown"):
        panorama.write("a.tif", executor=pool)
    assert not list(Path().iterdir())


def test_a_jobs_own_error_is_not_blamed_on_the_executor():
    with ThreadPoolExecutor(1) as pool, pytest.raises(ValueError, match="invalid literal"):
        list(Workers(executor=pool).spread("Counting", int, ["one"]))
