"""Rooms on disk: kills, restarts, a full disk, and files from other versions."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

from chalknet.rooms import registry as limits
from chalknet.rooms.store import MIGRATIONS
from scripts.browser import serve
from scripts.clients import Presenter, Student

VOTE = {"text": "Which?", "choices": ["a", "b"]}


async def test_every_acknowledged_point_and_vote_survives_a_kill(tmp_path):
    with serve("--share", home=tmp_path) as server:
        presenter = await Presenter(server.address).enter()
        code = await presenter.invite()
        students = [await Student(server.address).join(code) for _ in range(12)]
        await presenter.call("class/question", VOTE)
        old = students[0].view["board"]
        await presenter.do("preset", recipe={"preset": presenter.screen["lab"]["presets"][1]["id"]})
        start = presenter.count
        for student in students:
            await student.until(lambda s=student: s.view["board"] != old)
        await presenter.do("play")
        inputs = [student.tap(place / 20, 0.5, name="mine") for place, student in enumerate(students)]
        inputs += [student.submit("answer", answer={"poll": 1, "choice": 1}) for student in students]
        assert set(await asyncio.gather(*inputs)) == {""}
        server.process.kill()
    with serve("--share", home=tmp_path) as server:
        for place, student in enumerate(students):
            student.address = server.address
            assert len((await student.join(code)).latest["part"]["points"]) == 1
            assert await student.tap(place / 20, 0.5, name="mine") == ""
        again = await Presenter(server.address).enter(key=presenter.key)
        await again.do("seek", step=10**9)
        assert (again.key, again.count, again.state["answered"]) == (presenter.key, start + 12, 12)


async def test_a_solo_room_is_put_away_when_idle_and_returns_to_the_same_moment(running, monkeypatch):
    monkeypatch.setitem(limits.IDLE_SECONDS, "host", 0.1)
    async with running(shared=False) as (address, registry):
        page = await Presenter(address).enter()
        await page.do("advance", steps=17)
        before, room = (await page.call("export/weights.csv")).text, await registry.find(page.key)
        await page.close()
        async with asyncio.timeout(30):
            while await registry.find(page.key) is room:
                await asyncio.sleep(0.05)
        await page.enter()
        assert (page.screen["transport"]["step"], (await page.call("export/weights.csv")).text) == (17, before)


async def test_a_paused_class_leaves_the_server_nothing_to_do(running):
    async with running() as (address, registry):
        presenter = await Presenter(address).enter()
        student = await Student(address).join(await presenter.invite())
        await student.tap(0.1, 0.1)
        room, jobs = await registry.find(presenter.key), registry.scheduler._used
        async with asyncio.timeout(30):
            while not room.autosave.up_to_date or await room.read(lambda _: min(j.due() for j in jobs)) < float("inf"):
                await asyncio.sleep(0.05)
        assert len(jobs) == 2


async def test_a_full_disk_is_reported_and_the_class_goes_on_and_is_saved_later(running):
    async def limit_pages(store, count):
        await store._aside(lambda: store._open().execute(f"PRAGMA max_page_count = {count}"))

    async with running() as (address, registry):
        presenter = await Presenter(address).enter()
        code = await presenter.invite()
        student = await Student(address).join(code)
        await limit_pages(registry.store, 1)
        await presenter.do("add", xy=[(place / 1000, 1) for place in range(1000)])
        await presenter.until(lambda: "disk is full" in presenter.latest.get("notice", {}).get("message", ""))
        count = presenter.count
        assert await student.tap(0.1, 0.1) == ""
        await presenter.until(lambda: presenter.count == count + 1 and presenter.state["problem"])
        await limit_pages(registry.store, 10**6)
        await presenter.until(lambda: not presenter.state["problem"])
    async with running() as (student.address, _):
        assert len((await student.join(code)).latest["part"]["points"]) == 1


async def test_a_file_from_a_newer_version_is_left_alone_and_labs_still_open(running, tmp_path):
    with closing(sqlite3.connect(tmp_path / "rooms.sqlite")) as database:
        database.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    before = (tmp_path / "rooms.sqlite").read_bytes()
    async with running() as (address, _):
        page = await Presenter(address).enter()
        await page.do("step")
        await page.until(lambda: "newer chalknet" in page.latest.get("notice", {}).get("message", ""))
    assert (tmp_path / "rooms.sqlite").read_bytes() == before


async def test_a_class_saved_with_the_first_schema_opens(running, tmp_path):
    with closing(sqlite3.connect(tmp_path / "rooms.sqlite")) as database:
        database.executescript(Path(__file__).with_name("rooms-1.sql").read_text(encoding="utf-8"))
        key, code = database.execute("SELECT key, code FROM rooms").fetchone()
        database.execute("UPDATE rooms SET saved = strftime('%s')")
        database.commit()
    async with running() as (address, _):
        presenter = await Presenter(address).enter(key=key)
        assert (presenter.count, presenter.screen["transport"]["step"]) == (3, 4)
        assert (presenter.state["code"], presenter.state["answered"], presenter.state["rules"]["quota"]) == (code, 1, 3)
        assert [student["points"] for student in (await presenter.call("class/students")).json()] == [1]
