"""run.py [--local] [DRIVER...]: runs the same tests on each client, side by side, with a server or a local engine.

SEEDS=N tries more random batches.
"""

import io
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from batches import Batches, Local
from faults import Faults
from driving import DRIVERS, LOCAL_DRIVERS, Driver, serve
from world_files import RemoteWorldFiles, WorldFiles

CERTIFICATE = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=localhost"
    " -addext subjectAltName=DNS:localhost -keyout key.pem -out certificate.pem"
)


def run(name: str, local: bool, **shared: object) -> bool:
    driver, report = Driver(name), io.StringIO()
    with driver.process:
        suites = (Batches, WorldFiles, Local) if local else (Batches, RemoteWorldFiles, Faults)
        case = type(name, suites, {"driver": driver, "local": local, **shared})
        result = unittest.TextTestRunner(report).run(unittest.TestLoader().loadTestsFromTestCase(case))
    print(f"{name}: {report.getvalue()}")
    return result.wasSuccessful() and driver.process.returncode == 0


def main(names: list[str]) -> bool:
    local = names[:1] == ["--local"]
    names = names[local:] or (LOCAL_DRIVERS if local else list(DRIVERS))
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(names)) as pool:
        folder = Path(scratch)
        subprocess.run(CERTIFICATE.split(), cwd=folder, check=True, capture_output=True)
        (folder / "token").write_text("open sesame\n")
        strict = ["--token-file", str(folder / "token"), "--max-message", "65536"]
        with serve() as server, serve(*strict) as strict_server:
            shared = {"local": local, "server": server, "strict_server": strict_server, "folder": folder}
            return all(list(pool.map(partial(run, **shared), names)))


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
