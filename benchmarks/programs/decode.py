"""decode.py VIDEO: only decode its frames, on all cores, and print how many there are."""

import sys

import av

with av.open(sys.argv[1]) as file:
    stream = file.streams.video[0]
    stream.thread_type = "AUTO"
    print(sum(1 for _ in file.decode(stream)))
