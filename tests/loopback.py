"""A Dask scheduler and worker processes, bound to loopback."""

import subprocess
import sys
from contextlib import contextmanager

import distributed

LOOPBACK = "127.0.0.1"
# A worker without a nanny is one process, and stays dead when it is killed.
WORKER = f"""
import asyncio, sys, distributed
async def serve():
    async with distributed.Worker(
        sys.argv[1], name=sys.argv[2], local_directory=sys.argv[3], nthreads=1, memory_limit=0,
        host="{LOOPBACK}", dashboard=False, dashboard_address="{LOOPBACK}:0", death_timeout=30,
    ) as worker:
        await worker.finished()
asyncio.run(serve())
"""


def scheduler():
    return distributed.LocalCluster(
        n_workers=0,
        host=LOOPBACK,
        protocol="tcp://",
        scheduler_port=0,
        dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
    )


@contextmanager
def worker(address, name, folder):
    line = [sys.executable, "-c", WORKER, address, name, folder]
    with subprocess.Popen(line, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()
