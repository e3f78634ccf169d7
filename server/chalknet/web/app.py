"""The FastAPI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request, WebSocket
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import JSONResponse
from pydantic import ValidationError

from chalknet.errors import InputError, explain
from chalknet.home import data_folder
from chalknet.rooms.limits import Guesses
from chalknet.rooms.registry import Registry
from chalknet.rooms.sections import Sections
from chalknet.web import pages
from chalknet.web.access import GuestUploads
from chalknet.web.api import routers
from chalknet.web.connection import Connection
from chalknet.web.follower import Follower
from chalknet.web.guard import Guard
from chalknet.web.hosting import Hosting


def create_app(hosting: Hosting | None = None, rooms_file: Path | None = None) -> FastAPI:
    hosting = hosting or Hosting()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.registry = Registry(rooms_file or data_folder() / "rooms.sqlite", hosting.letter)
        app.state.sections = Sections(app.state.registry)
        yield
        await app.state.registry.close()

    # FastAPI's own documentation pages load from the internet, so they are off.
    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.state.hosting, app.state.broadcasts = hosting, {}
    app.state.passphrase_guesses = Guesses(rate=1 / 30, burst=10)
    app.add_middleware(GZipMiddleware, compresslevel=5)
    app.add_middleware(GuestUploads)
    app.add_middleware(Guard, answers_to=hosting.answers_to)
    app.mount("/static", pages.Bundle(directory=pages.BUNDLE))
    for router in (pages.router, *routers()):
        app.include_router(router)

    @app.exception_handler(InputError)
    @app.exception_handler(ValidationError)
    async def refuse(request: Request, error: InputError | ValidationError) -> JSONResponse:
        return JSONResponse({"detail": explain(error)}, 400)

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.websocket("/socket")
    async def socket(websocket: WebSocket) -> None:
        await Connection(websocket, app.state.registry, pages.build_id(), hosting.tier_of(websocket)).serve()

    @app.websocket("/socket/class")
    async def class_socket(websocket: WebSocket) -> None:
        await Follower(websocket, app.state.sections, app.state.broadcasts, pages.build_id()).serve()

    return app
