"""Parents, materials, labels and the ops of a whole tick, on a world that another node has taken."""

import unittest

from fleet import FleetTest
from lift import assert_same, play


class Tick(FleetTest):
    def test_after_a_handover(self) -> None:
        answers = play(self.anywhere)
        leaving = self.holder("w")
        self.nodes.remove(leaving)
        self.assertEqual(leaving.stop(), 0)
        assert_same(self, self.anywhere, "w", answers)

    def test_after_a_crash(self) -> None:
        answers = play(self.anywhere, durable=True)
        victim = self.holder("w")
        self.nodes.remove(victim)
        victim.kill()
        assert_same(self, self.anywhere, "w", answers)


if __name__ == "__main__":
    unittest.main()
