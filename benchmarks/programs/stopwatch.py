"""stopwatch.py LIMIT COMMAND...: print the fields of a `Run` as JSON. A limit of 0 is none.

A child's peak memory starts at its parent's size, so the parent must be a process this small.
"""

import json
import resource
import subprocess
import sys
import time

limit, *command = sys.argv[1:]
start = time.perf_counter()
try:
    done = subprocess.run(command, capture_output=True, text=True, timeout=float(limit) or None)
    outcome = [done.returncode, done.stdout, done.stderr]
except subprocess.TimeoutExpired:
    outcome = [None, "", ""]
seconds = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(json.dumps([seconds, peak / 2 ** (20 if sys.platform == "darwin" else 10), *outcome]))
