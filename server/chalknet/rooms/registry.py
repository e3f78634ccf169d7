"""The rooms that are open. Those that nobody is in go to disk, and come back when they are asked for."""

import asyncio
import json
import logging
import secrets
import time
from pathlib import Path

from pydantic import ValidationError

from chalknet.engine.scene import open_scene, read_scene
from chalknet.engine.scheduler import Scheduler
from chalknet.engine.session import Session
from chalknet.errors import InputError, explain
from chalknet.labs.catalog import find_lab
from chalknet.rooms.classroom import Classroom, Section
from chalknet.rooms.room import Room, prepared
from chalknet.rooms.store import Store, Tier

log = logging.getLogger(__name__)

# Each tier has limits of its own, so that no guest can take a presenter's place.
MOST_ROOMS: dict[Tier, int] = {"host": 64, "visitor": 100, "sandbox": 300}
MOST_BYTES: dict[Tier, int] = {"host": 2**31, "visitor": 2**29, "sandbox": 2**30}
IDLE_SECONDS: dict[Tier, float] = {"host": 3_600, "visitor": 600, "sandbox": 120}


class Registry:
    def __init__(self, file: Path, letter: str = "") -> None:
        """`letter` begins this server's keys and codes, so that a proxy can tell where a room is."""
        self.letter = letter
        self.scheduler = Scheduler()
        self.store = Store(file)
        self._loop = asyncio.get_running_loop()
        self._rooms: dict[str, Room] = {}
        self._restoring: dict[str, asyncio.Task[Room | None]] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}

    async def find(self, key: str | None) -> Room | None:
        if not key or key in self._rooms:
            return self._rooms.get(key or "")
        if key not in self._restoring:
            self._restoring[key] = asyncio.create_task(self._restore(key))
            self._restoring[key].add_done_callback(lambda _: self._restoring.pop(key))
        return await asyncio.shield(self._restoring[key])

    async def find_class(self, code: str) -> Classroom | None:
        held = (room for room in self._rooms.values() if room.classroom and room.classroom.section.code == code)
        room = next(held, None) or await self.find(await self.store.key_of(code))
        return room.classroom if room and room.classroom and room.classroom.section.code == code else None

    def open(self, session: Session, tier: Tier = "host", key: str | None = None) -> Room:
        self.make_room(tier)
        key = key or f"{self.letter}.{secrets.token_urlsafe(24)}"
        room = self._rooms[key] = Room(key, tier, session, self.scheduler, self.store, self._loop, self._vacated)
        self._loop.call_soon_threadsafe(self._vacated, room)
        return room

    def make_room(self, tier: Tier) -> None:
        """Puts idle rooms away until one more fits. One that could not be saved goes last, and a class never."""
        rooms = [room for room in self._rooms.values() if room.tier == tier]
        idle = [room for room in rooms if not room.present and (room.autosave.up_to_date or not room.classroom)]
        idle.sort(key=lambda room: (not room.autosave.up_to_date, room.last_seen))
        while len(rooms) >= MOST_ROOMS[tier] or sum(room.size for room in rooms) > MOST_BYTES[tier]:
            if not idle:
                raise InputError("This server is full. Try again when someone has left.")
            rooms.remove(idle[0])
            self._put_away(idle.pop(0))

    async def discard(self, key: str) -> None:
        if key in self._rooms:
            self._put_away(self._rooms[key])
        await self.store.forget(key)

    async def close(self) -> None:
        for room in list(self._rooms.values()):
            if not room.autosave.up_to_date:
                await room.autosave.now()
            self._put_away(room)
        await self.store.close()
        self.scheduler.close()

    def _vacated(self, room: Room) -> None:
        if self._rooms.get(room.key) is room:
            if timer := self._timers.get(room.key):
                timer.cancel()
            self._timers[room.key] = self._loop.call_later(IDLE_SECONDS[room.tier], self._expire, room)

    def _expire(self, room: Room) -> None:
        if room.present:
            return
        if room.autosave.up_to_date and time.monotonic() - room.last_seen > IDLE_SECONDS[room.tier] / 2:
            self._put_away(room)
        else:
            self._vacated(room)

    def _put_away(self, room: Room) -> None:
        self._rooms.pop(room.key, None)
        if timer := self._timers.pop(room.key, None):
            timer.cancel()
        room.close()

    async def _restore(self, key: str) -> Room | None:
        saved = await self.store.room(key)
        if saved is None:
            return None
        records = await self.store.records(saved.code) if saved.code else {}
        try:
            scene = await asyncio.to_thread(read_scene, saved.scene)
            for run in scene.runs:
                await prepared(find_lab(run.lab))
            session = await asyncio.to_thread(open_scene, scene)
        except (InputError, ValidationError) as error:
            log.warning("A saved room could not be opened: %s", explain(error))
            return None
        room = self.open(session, saved.tier, key)
        room.confirmed = json.loads(saved.pages)
        if "section" in records:
            section = Section.model_validate_json(records["section"][0])
            classroom = room.classroom = Classroom(room, self.store, section, records)
            await room.change_for_class(classroom.board.settle)
        return room
