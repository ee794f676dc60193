"""Runs the commands of driving.py on the Python client: driver.py blocking|asyncio|bare, which is without numpy."""

import asyncio
import inspect
import ssl
import sys
from pathlib import Path
from typing import Any

import msgpack

if sys.argv[1] == "bare":
    sys.modules["numpy"] = None
import collided.aio  # noqa: E402

connect = collided.aio.connect if sys.argv[1] == "asyncio" else collided.connect


async def caught(action: Any) -> Any:
    try:
        value = action()
        return await value if inspect.isawaitable(value) else value
    except collided.CollidedError as error:
        return {"error": {key: value for key, value in vars(error).items() if value is not None}}


class Commands:
    def __init__(self) -> None:
        self.client: Any = None
        self.worlds: dict[str, Any] = {}

    async def connect(self, addresses: list[str], options: dict[str, Any]) -> Any:
        self.close()
        ca = options.pop("ca", False)
        tls = ca == "system" or (ca and ssl.create_default_context(cafile=ca))
        client = await caught(lambda: connect(addresses, tls=tls, **options))
        if isinstance(client, dict):
            return client
        self.client = client
        return {}

    def swap_timeout(self, seconds: float) -> Any:
        session = self.client._session
        before, session._timeout = session._timeout, seconds
        return {"timeout": before}

    async def keep(self, action: Any) -> Any:
        world = await caught(action)
        if isinstance(world, dict):
            return world
        self.worlds[world.name] = world
        return {"dim": world.dim, "epoch": world.epoch, "created": world.created}

    def create(self, name: str, settings: dict[str, Any]) -> Any:
        return self.keep(lambda: self.client.create(name, **settings))

    def open(self, name: str) -> Any:
        return self.keep(lambda: self.client.open(name))

    def load(self, name: str, path: str, settings: dict[str, Any]) -> Any:
        return self.keep(lambda: self.client.load(name, Path(path).read_bytes(), **settings))

    async def export(self, name: str, path: str) -> Any:
        file = await caught(lambda: self.client.export(name))
        return file if isinstance(file, dict) else {"size": Path(path).write_bytes(file)}

    def info(self, name: str) -> Any:
        return self.client.info(name)

    def list(self, page: dict[str, Any]) -> Any:
        return self.client.list(**page)

    async def drop(self, name: str) -> Any:
        return await caught(lambda: self.client.drop(name)) or {}

    def call(self, method: str, params: dict[str, Any]) -> Any:
        return self.client.call(method, **params)

    def start(self, name: str, ops: Any) -> Any:
        batch = self.worlds[name].batch()
        named = [{"from_" if key == "from" else key: value for key, value in op.items()} for op in ops]
        handles = [getattr(batch, op.pop("op"))(**op) for op in named]
        if sys.argv[1] != "asyncio":
            return handles, batch.start().wait
        future = batch.send()
        return handles, lambda: future

    async def finish(self, handles: Any, wait: Any) -> Any:
        answer = await caught(wait)
        return answer if isinstance(answer, dict) else {"results": [await caught(lambda: h.result) for h in handles]}

    async def send(self, *batches: Any) -> Any:
        started = [await caught(lambda: self.start(*batch)) for batch in batches]
        return [each if isinstance(each, dict) else await self.finish(*each) for each in started]

    def close(self) -> Any:
        return self.client and self.client.close() or {}


async def main() -> None:
    commands, unpacker = Commands(), msgpack.Unpacker(sys.stdin.buffer.raw)
    packer = msgpack.Packer(default=lambda column: getattr(column, "flatten", lambda: column)().tolist())
    while command := await asyncio.to_thread(next, unpacker, None):
        sys.stdout.buffer.write(packer.pack(await caught(lambda: getattr(commands, command[0])(*command[1:]))))
        sys.stdout.buffer.flush()
    commands.close()


asyncio.run(main())
