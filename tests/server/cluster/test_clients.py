"""The client libraries, with their defaults, on a real cluster. The C client is that of the commands."""

import pathlib
import sys

from fleet import FleetTest, address

sys.path.append(str(pathlib.Path(__file__).parents[2] / "clients"))
from driving import Driver  # noqa: E402

PUT = {"op": "put", "body": 1, "shape": {"type": "sphere", "radius": 1}}
STEP = {"op": "move", "body": 1, "by": [1, 0]}


class Clients(FleetTest):
    def test_they_follow_their_worlds_through_a_rolling_upgrade(self) -> None:
        walkers = []
        for name in ("node", "blocking", "asyncio", "lua5.4"):
            driver = Driver(name)
            self.stack.enter_context(driver.process)
            self.assertNotIn("error", driver.connect([address(node) for node in self.nodes], {}))
            for durable in (False, True):
                world = f"{name} {durable}"
                self.assertNotIn("error", driver.create(world, {"dim": 2, "durable": durable}))
                driver.send([world, [PUT]])
                walkers.append((driver, world))
        for x in range(1, 4):
            self.assertEqual(self.nodes[0].stop(), 0)
            self.add_node("--listen", address(self.nodes.pop(0)))
            for driver, world in walkers:
                answer = driver.send([world, [STEP]])[0]
                self.assertNotIn("error", answer, world)
                self.assertEqual(answer["results"][0]["position"], [x, 0], world)
