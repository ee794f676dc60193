"""What only the Python client does."""

import array
import asyncio
import enum
import os
import unittest

import collided
import collided.aio
import numpy

SERVER = os.environ["COLLIDED_SERVER"]
BALL = {"type": "circle", "radius": 1}


class Blocking(unittest.TestCase):
    def setUp(self) -> None:
        self.client = collided.connect(SERVER)
        self.addCleanup(self.client.close)
        self.world = self.client.create(self.id(), dim=2, history=4)

    def test_arrays_of_every_number_type_mean_the_same(self) -> None:
        types = ["i1", "u1", "i2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", ">f4", ">f8", ">i8", "g"]
        makers = [lambda values, name=name: numpy.array(values, name).repeat(2)[::2] for name in types]
        makers += [lambda values, code=code: array.array(code, values) for code in "bHqfd"]
        for tick, of in enumerate(makers):
            batch = self.world.batch()
            batch.put(of([1, 2]), BALL, count=2, position=of([5, 0, 9, 0]), layers=of([1, 2]), teleport=of([1, 0]))
            batch.put(of([3])[0], {"type": "mesh", "vertices": of([0, 4, 8, 4]), "indices": of([0, 1])})
            batch.commit(tick)
            rays = batch.ray(of([0, 0]), of([16, 0, 16, 0, 8, 8]), count=3, ignore=of([0, 1, 0]), at=of([tick] * 3))
            ray = batch.ray(of([0, 0]), list(of([16, 0])), ignore=of([1, 3]))
            batch.send()
            self.assertEqual(rays.result["body"].tolist(), [1, 2, 3])
            self.assertEqual(rays.result["point"].tolist(), [[4, 0], [8, 0], [4, 4]])
            self.assertEqual(rays.result["inside"].dtype, bool)
            self.assertEqual(ray.result["hits"][0]["point"], [8, 0])

    def test_an_array_that_float32_would_move_is_kept(self) -> None:
        for vertices in numpy.array([5e6 + 0.2, 0, 5e6, 1]), numpy.array([2**24 + 1, 0, 2**24, 1]):
            batch = self.world.batch()
            batch.put(1, {"type": "mesh", "vertices": vertices, "indices": [0, 1]})
            batch.get(1)
            self.assertEqual(batch.send()[1]["bodies"][0]["shape"]["vertices"], vertices.tolist())

    def test_an_id_as_large_as_a_uuid_is_refused_for_its_size(self) -> None:
        batch = self.world.batch()
        batch.put(2**127, BALL)
        with self.assertRaisesRegex(collided.CollidedError, "an integer of 128 bits"):
            batch.send()

    def test_a_matrix_is_read_by_rows(self) -> None:
        batch = self.world.batch()
        by_axis = numpy.array([[1.0, 2, 3], [4, 5, 6]])
        batch.put(range(1, 4), BALL, count=3, position=by_axis.T, layers=enum.IntFlag("Layer", "WALL PLAYER").PLAYER)
        by_axis[:] = 0
        with self.assertRaisesRegex(collided.CollidedError, r"ops\[1\].position: expected rows of 2"):
            batch.set([1, 2, 3], count=3, position=by_axis)
        for ids in [1.5, 2, 3], [-1, 2, 3], [numpy.nan, 2, 3], [2**53, 2, 3], ["1", "2", "3"]:
            with self.assertRaisesRegex(collided.CollidedError, r"ops\[1\].body: expected"):
                batch.remove(numpy.array(ids), count=3)
        scan = batch.scan()
        batch.send()
        self.assertEqual([body["position"] for body in scan.result["bodies"]], [[1, 4], [2, 5], [3, 6]])

    def test_a_batch_is_sent_once_and_a_handle_says_why_it_has_no_result(self) -> None:
        batch = self.world.batch()
        put = batch.put(1, "rock")
        self.assertRaisesRegex(RuntimeError, "no answer yet", lambda: put.result)
        self.assertRaisesRegex(collided.CollidedError, "no_shape", batch.send)
        self.assertRaisesRegex(collided.CollidedError, "no_shape", lambda: put.result)
        self.assertRaisesRegex(RuntimeError, "has been sent", batch.send)

    def test_a_long_pipeline_does_not_block_on_its_own_replies(self) -> None:
        points, pending = numpy.zeros((50_000, 2)), []
        for _ in range(12):
            batch = self.world.batch()
            batch.ray(points, points, count=len(points))
            pending.append(batch.start())
        self.assertEqual([len(each.wait()[0]["t"]) for each in reversed(pending)], [50_000] * 12)

    def test_closing_fails_a_long_queue(self) -> None:
        pending = []
        for tick in range(2000):
            batch = self.world.batch()
            batch.commit(tick)
            pending.append(batch.start())
        batch = self.world.batch()
        last = batch.start()
        self.client.close()
        self.assertRaisesRegex(collided.CollidedError, "closed", last.wait)


class Asyncio(unittest.IsolatedAsyncioTestCase):
    async def test_a_cancelled_wait_leaves_the_batch_to_run(self) -> None:
        async with await collided.aio.connect(SERVER) as client:
            world = await client.create(self.id(), dim=2)
            first, second = world.batch(), world.batch()
            first.put(1, BALL)
            found = second.overlap((0, 0))
            first.send().cancel()
            await asyncio.gather(second.send())
            self.assertEqual(found.result["hits"][0]["body"], 1)


if __name__ == "__main__":
    unittest.main()
