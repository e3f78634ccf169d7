"""A long, light class whose members come, go, stall and vanish. It fails if anything is left behind.

SOAK_MINUTES=20 python -m benchmarks.soak

The server runs in this process, so that its tasks and threads can be counted.
"""

import asyncio
import gc
import os
import random
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from chalknet.web.hosting import Hosting
from scripts.clients import Client, Presenter, Student
from scripts.in_process import serve_here

LABS = ("mlp", "perceptron", "som")
STUDENTS_A_ROUND = 12
ROUNDS_A_SECTION = 4
MOST_GROWTH_MB = 25


async def go(client: Client) -> None:
    """Half of them leave without a goodbye."""
    if random.random() < 0.5:
        client.socket.transport.abort()
    await client.close()


async def attend(address: str, code: str) -> None:
    await asyncio.sleep(random.random())
    student = await Student(address).join(code)
    student.stalled = random.random() < 0.3
    await student.tap(random.random(), random.random())
    if random.random() < 0.15 and not await student.submit("fork"):
        sandbox = await Presenter(address).enter(key=student.latest["forked"]["key"])
        await sandbox.do("play")
        sandbox.stalled = student.stalled
        await asyncio.sleep(1)
        await go(sandbox)
    await asyncio.sleep(random.uniform(0.5, 2))
    await go(student)
    await go(await student.join(code))


async def teach_section(presenter: Presenter, lab: str) -> None:
    await presenter.enter(lab)
    await presenter.do("lab", lab=lab)
    code = await presenter.invite()
    for _ in range(ROUNDS_A_SECTION):
        await presenter.do("play")
        await asyncio.gather(*(attend(presenter.address, code) for _ in range(STUDENTS_A_ROUND)))
        await presenter.call("class/question", {"text": "Which?", "choices": ["a", "b"]})
        await presenter.call("class/reveal", {})
        await go(presenter)
        await presenter.enter(lab)
    await presenter.call("class/end", {})
    await go(presenter)


async def census() -> dict[str, int]:
    await asyncio.sleep(3)
    gc.collect()
    # asyncio's pool of workers grows to a fixed size, and no further.
    threads = [thread for thread in threading.enumerate() if not thread.name.startswith("asyncio")]
    process = psutil.Process()
    counts = {"tasks": len(asyncio.all_tasks()), "threads": len(threads), "sockets": len(process.net_connections())}
    return {**counts, "MB": process.memory_info().rss // 10**6}


async def soak(minutes: float, folder: Path) -> list[dict[str, int]]:
    counts, began = list[dict[str, int]](), time.monotonic()
    async with serve_here(Hosting(shared=True), folder / "rooms.sqlite") as (address, _):
        presenter = Presenter(address)
        while time.monotonic() < began + 60 * minutes or len(counts) <= len(LABS):
            await teach_section(presenter, LABS[len(counts) % len(LABS)])
            counts.append(await census())
            print(f"{(time.monotonic() - began) / 60:5.1f} min  {counts[-1]}", flush=True)
    return counts


if __name__ == "__main__":
    threadpool_limits(1)
    with tempfile.TemporaryDirectory() as scratch:
        # By the end of the first pass through the labs, everything has been loaded.
        warm = asyncio.run(soak(float(os.environ.get("SOAK_MINUTES", 20)), Path(scratch)))[len(LABS) - 1 :]
    early, late = warm[: len(warm) // 2], warm[len(warm) // 2 :]
    growth = {name: float(np.median([c[name] for c in late]) - np.median([c[name] for c in early])) for name in warm[0]}
    print(f"From the first half to the second: {growth}")
    sys.exit(int(growth.pop("MB") > MOST_GROWTH_MB or max(growth.values()) > 0))
