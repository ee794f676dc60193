"""The Python contender of `compare`."""

import statistics
import time
from pathlib import Path

import collided
import numpy

SIZE, BATCHES = 1000, 1000


def time_rays(address: str, folder: Path) -> tuple[float, int]:
    """The median microseconds of a batch, and the hits in all."""
    starts, ends = (numpy.fromfile(folder / name, "f").reshape(-1, SIZE, 3) for name in ("from", "to"))
    times, hits = [], 0
    with collided.connect(address) as client:
        world = client.open("bench")
        for i in range(BATCHES):
            began = time.perf_counter()
            batch = world.batch()
            rays = batch.ray(starts[i % len(starts)], ends[i % len(ends)], count=SIZE, fields=["body", "t"])
            batch.send()
            hits += numpy.count_nonzero(rays.result["body"])
            times.append(time.perf_counter() - began)
    return 1e6 * statistics.median(times), hits
