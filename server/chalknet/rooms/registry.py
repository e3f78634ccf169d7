"""The rooms that are open."""

import secrets

from chalknet.engine.scheduler import Scheduler
from chalknet.engine.session import Session
from chalknet.errors import InputError
from chalknet.rooms.room import Room

MOST_ROOMS = 64


class Registry:
    def __init__(self) -> None:
        self.scheduler = Scheduler()
        self._rooms: dict[str, Room] = {}

    def find(self, key: str | None) -> Room | None:
        return self._rooms.get(key or "")

    def open(self, session: Session) -> Room:
        if len(self._rooms) >= MOST_ROOMS:
            idle = [room for room in self._rooms.values() if not room.present]
            if not idle:
                raise InputError("This server is full. Try again when someone has left.")
            self._rooms.pop(min(idle, key=lambda room: room.last_seen).key).close()
        room = Room(secrets.token_urlsafe(24), session, self.scheduler)
        self._rooms[room.key] = room
        return room

    def close(self) -> None:
        self.scheduler.close()
