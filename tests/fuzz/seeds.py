"""seeds.py FOLDER: writes first inputs for both fuzzers to FOLDER/seeds, and their dictionary to FOLDER/words."""

import pathlib
import random
import re
import sys
from typing import Any, Iterator

import msgpack
from contents import balls
from harness import ROOT
from questions import Player

NAMES = """hello create info list drop batch define undefine put set remove move commit ray sweep overlap nearest get
scan shapes box sphere circle capsule hull mesh heightfield compound closest all any part t point normal back exit
exit_normal depth distance response where""".split()


def match(seed: int) -> Iterator[tuple[str, dict[str, Any]]]:
    rng, player = random.Random(seed), Player(seed, 2 + seed % 2)
    yield "create", {"world": "w", "dim": player.dim, "history": 4, "tolerance": 1e-4}
    if seed % 16 == 0:
        yield "batch", {"world": "w", "ops": [balls(40, 40)]}
    yield "batch", {"world": "w", "ops": player.turn(5, 0)}
    yield "batch", {"world": "w", "ops": player.turn(2, 5), "revision": 1 + (seed % 16 == 0)}
    if seed % 4 == 1:  # Like plain queries, which are read together.
        yield "batch", {"world": "w", "ops": [op for op in player.turn(1, 2)[-2:] for _ in range(4)]}
    if seed % 4 == 0:
        yield "create", {"world": rng.choice("wv"), "from": "w", "ttl": 9.5, rng.choice(["replace", "reuse"]): True}
        yield rng.choice([("list", {"after": "a", "limit": 1}), ("drop", {"world": "w"}), ("hello", {"token": ""})])
        yield rng.choice([("info", {"world": "v"}), ("batch", {"world": "w", "ops": player.turn(1, 1)})])


def main(folder: pathlib.Path) -> None:
    (folder / "seeds").mkdir(parents=True, exist_ok=True)
    for seed in range(200):
        messages = [[0, seed, method, [params]] for method, params in match(seed)]
        if seed % 10 == 0:
            messages[1] = [2, *messages[1][2:]]
        (folder / "seeds" / str(seed)).write_bytes(b"".join(map(msgpack.packb, messages)))
    keys = re.findall(r'KEY_\w+\] = TEXT\("(\w+)', (ROOT / "src/engine/wire/schema.c").read_text())
    words = [msgpack.packb(value) for value in [*keys, *NAMES, 1e9, -1e9, 5e-324, 2**53 - 1, 2**32, 2**20]]
    (folder / "words").write_text("".join('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in words))


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]))
