"""A class-sized load on a real server, on loopback. This process plays everyone, and needs a core of its own.

python -m benchmarks.classroom [SCENARIO]...      such as mlp:300, som:300, sandboxes:60 or join
"""

import asyncio
import random
import re
import sys
import time
from collections.abc import Sequence

import httpx
import numpy as np
import psutil

from scripts.browser import Server, serve
from scripts.clients import Client, Presenter, Student, data_points

SECONDS = 5
"""One point a second, so each student adds the default quota."""
SCENARIOS = ("join", "mlp:300", "som:300", "mlp:600", "mlp:1000", "sandboxes:60", "sandboxes:120")


async def seat(server: Server, lab: str, count: int) -> tuple[Presenter, list[Student]]:
    presenter = await Presenter(server.address).enter(lab)
    code = await presenter.invite()
    students: list[Student] = []
    while len(students) < count:
        wave = [Student(server.address).join(code) for _ in range(min(100, count - len(students)))]
        students += await asyncio.gather(*wave)
    for student in students:
        student.looking = False
    return presenter, students


async def measure(server: Server, presenter: Client, crowd: Sequence[Client]) -> str:
    process = psutil.Process(server.process.pid)
    for client in (presenter, *crowd):
        client.frames = client.bytes = 0
    began, used, own = time.perf_counter(), sum(process.cpu_times()[:2]), time.process_time()
    await asyncio.sleep(SECONDS)
    seconds = time.perf_counter() - began
    rates = np.array([client.frames for client in crowd]) / seconds
    return (
        f"each {rates.min():.1f} to {rates.max():.1f} frames/s, at most "
        f"{max(client.bytes for client in crowd) / seconds / 1000:.0f} kB/s; "
        f"presenter {presenter.frames / seconds:.0f} frames/s; server {process.memory_info().rss / 1e6:.0f} MB, "
        f"{(sum(process.cpu_times()[:2]) - used) / seconds:.2f} cores; "
        f"clients {(time.process_time() - own) / seconds:.2f} cores"
    )


async def followers(server: Server, lab: str, count: int) -> None:
    """A tap's delay runs from sending it until a frame that holds it has reached the presenter and been unpacked."""
    presenter, students = await seat(server, lab, count)
    on_the_way: dict[float, float] = {}
    delays: list[float] = []

    def look() -> None:
        stage = next(panel for panel in presenter.screen["runs"][0]["picture"]["panels"] if panel["editable"])
        now = time.perf_counter()
        delays.extend(now - on_the_way.pop(x) for x in on_the_way.keys() & data_points(stage)[:, 0].tolist())

    async def add_points(student: Student) -> None:
        panel = student.view["stages"][0]["panel"]
        await asyncio.sleep(random.random())
        for number in range(SECONDS):
            x, y = (float(np.float32(random.uniform(panel[axis]["low"], panel[axis]["high"]))) for axis in "xy")
            on_the_way[x] = time.perf_counter()
            label = int(x * y > 0) % len(student.view["brushes"])
            await student.post(type="tap", name=str(number), board=student.view["board"], xy=(x, y), label=label)
            await asyncio.sleep(number < SECONDS - 1)

    presenter.on_frame = look
    await presenter.do("play")
    figures, *_ = await asyncio.gather(measure(server, presenter, students), *map(add_points, students))
    await asyncio.sleep(0.5)
    refused = sum(bool(message.get("refusal")) for student in students for message in student.heard)
    median, tail = 1000 * np.percentile(delays, [50, 95])
    print(f"{count} followers of {lab}: {figures}")
    print(f"  tap to picture {median:.0f} ms, 95% within {tail:.0f} ms; {len(delays)} seen, {refused} refused")
    await asyncio.gather(*(client.close() for client in (presenter, *students)))


async def sandboxes(server: Server, count: int) -> None:
    presenter, students = await seat(server, "mlp", count)
    pages = []
    for student in students:
        await student.submit("fork")
        await student.close()
        pages.append(await Presenter(server.address).enter(key=student.latest["forked"]["key"]))
    for page in (presenter, *pages):
        page.looking = False
        await page.post(type="request", number=1, command={"type": "play"})
    await asyncio.sleep(2.5)
    print(f"{count} mlp sandboxes: {await measure(server, presenter, pages)}")
    await asyncio.gather(*(client.close() for client in (presenter, *pages)))


async def joining(server: Server) -> None:
    """Every script that the page imports at the start, its styles, all of their fonts, and the first frame."""
    with httpx.Client(trust_env=False) as http:
        waiting, sizes = ["join"], {}
        while waiting:
            response = http.get(f"{server.address}/{(path := waiting.pop())}").raise_for_status()
            sizes[path] = response.num_bytes_downloaded
            names = re.findall(r'(?:"static/|from"\./|import"\./|url\("?\./)([\w.-]+)', response.text)
            waiting += {f"static/{name}" for name in names} - {*sizes, *waiting}
    presenter, (student,) = await seat(server, "mlp", 1)
    print(f"joining: {sum(sizes.values()) / 1000:.0f} kB of page, and {student.bytes / 1000:.0f} kB of first frame")
    await asyncio.gather(presenter.close(), student.close())


def main(scenarios: Sequence[str] = SCENARIOS) -> None:
    with serve("--share") as server:
        for scenario in scenarios:
            kind, _, count = scenario.partition(":")
            if kind == "join":
                asyncio.run(joining(server))
            else:
                asyncio.run(
                    sandboxes(server, int(count)) if kind == "sandboxes" else followers(server, kind, int(count))
                )


if __name__ == "__main__":
    main(sys.argv[1:] or SCENARIOS)
