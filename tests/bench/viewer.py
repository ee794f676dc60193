#!/usr/bin/python3
"""What an open viewer adds to a tick: tests/bench/viewer.py [MOVERS]

Two equal worlds of 100,000 boxes and a mesh of 250,000 triangles take turns at 60 ticks a second. A tick sets MOVERS
bodies (default 10,000), commits, and casts 1,000 rays and 4 rewound shots. During one world's turns, another process
polls it as the viewer's page does. Half way, the worlds swap roles.
"""

import array
import http.client
import json
import math
import multiprocessing
import random
import socket
import statistics
import struct
import sys
import time
import urllib.request
from pathlib import Path

import msgpack

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from harness import serve, wait_until  # noqa: E402

BODIES, SIZE, TURNS, TICKS_A_TURN, RECORD_BYTES = 100_000, 1000, 12, 15, 128


def floats(values):
    return array.array("f", values).tobytes()


def ids(first, count):
    return array.array("I", range(first, first + count)).tobytes()


def build(client, world, places):
    side = 355
    heights = [(x, math.sin(x / 9) * math.cos(z / 7) - 3, z) for z in range(side) for x in range(side)]
    cells = [z * side + x for z in range(side - 1) for x in range(side - 1)]
    indices = array.array("I", (i + k for i in cells for k in (0, side, 1, 1, side, side + 1))).tobytes()
    mesh = {"type": "mesh", "vertices": floats(v for point in heights for v in point), "indices": indices}
    box = {"type": "box", "half": [0.5, 1, 0.5]}
    client.call("create", world=world, dim=3, history=32)
    client.batch(
        world,
        {"op": "put", "body": BODIES + 1, "shape": mesh, "scale": SIZE / side},
        {"op": "put", "count": BODIES, "body": ids(1, BODIES), "shape": box, "position": floats(places)},
    )


def rays(dice, count):
    starts = [dice.uniform(0, SIZE) if i % 3 != 1 else 5 for i in range(3 * count)]
    ends = [value + dice.uniform(-30, 30) for value in starts]
    return {"op": "ray", "count": count, "from": floats(starts), "to": floats(ends), "fields": ["body", "t"]}


def watch(port, world, wanted):
    """Keeps the cursor in each packet's header, and the pace of page/follow.js."""
    connection = http.client.HTTPConnection("127.0.0.1", port)
    cursor = {"world": world, "shapes": 2}
    while wanted.wait():
        connection.request("POST", "/view/frame", json.dumps(cursor), {"Content-Type": "application/json"})
        header = struct.unpack_from("<14d", connection.getresponse().read())
        cursor["session"], cursor["bodies"], cursor["queries"] = header[:3]
        cursor["revision"] = header[5]
        time.sleep(1 / 60 + min(header[13] / RECORD_BYTES / 50_000, 0.5))


class Game:
    def __init__(self, port, places, movers):
        self.connection = socket.create_connection(("127.0.0.1", port))
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.dice = random.Random(2)
        self.tick = 0
        walks = [floats(value + step / 10 for value in places[: 3 * movers]) for step in range(8)]
        self.sets = [{"op": "set", "count": movers, "body": ids(1, movers), "position": walk} for walk in walks]
        self.rays = [rays(self.dice, 1000) for _ in self.sets]

    def play(self, world):
        """The seconds of one tick's round trip."""
        self.tick += 1
        shots = rays(self.dice, 4) | {"at": self.tick - 6.5}
        ops = [self.sets[self.tick % 8], {"op": "commit", "tick": self.tick}, self.rays[self.tick % 8], shots]
        message = msgpack.packb([0, 1, "batch", [{"world": world, "ops": ops}]])
        unpacker = msgpack.Unpacker()
        time.sleep(1 / 60)
        start = time.perf_counter()
        self.connection.sendall(message)
        while (reply := next(unpacker, None)) is None:
            unpacker.feed(self.connection.recv(1 << 20))
        assert reply[2] is None, reply[2]
        return time.perf_counter() - start


def compare(server, game, watched, plain):
    wanted = multiprocessing.Event()
    watcher = multiprocessing.Process(target=watch, args=(server.http, watched, wanted), daemon=True)
    watcher.start()
    times = {watched: [], plain: []}
    for turn in range(-3, TURNS):
        for world in (watched, plain):
            (wanted.set if world == watched else wanted.clear)()
            ticks = [game.play(world) for _ in range(TICKS_A_TURN)]
            times[world] += ticks[2:] if turn >= 0 else []
    watcher.terminate()
    metrics = f"http://127.0.0.1:{server.http}/metrics"
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    wait_until(lambda: b"collided_watched_worlds 0" in direct.open(metrics).read(), "the server stops watching")
    return times[watched], times[plain]


def main():
    movers = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    dice = random.Random(1)
    places = [dice.uniform(0, SIZE if i % 3 != 1 else 10) for i in range(3 * BODIES)]
    with serve("--http", "127.0.0.1:0") as server:
        for world in "ab":
            build(server.connect(), world, places)
        game = Game(server.port, places, movers)
        halves = [compare(server, game, "a", "b"), compare(server, game, "b", "a")]
    for name, measure in [("median", statistics.median), ("mean", statistics.mean)]:
        watched, plain = (statistics.mean(measure(half[role]) for half in halves) * 1e6 for role in (0, 1))
        print(f"{name} tick: {plain:.0f} us unwatched, {watched:.0f} us watched, {watched / plain - 1:+.1%}")


if __name__ == "__main__":
    main()
