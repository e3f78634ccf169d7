"""The FastAPI application."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, WebSocket
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import JSONResponse
from pydantic import ValidationError

from chalknet.errors import InputError, explain
from chalknet.rooms.registry import Registry
from chalknet.web import pages
from chalknet.web.api import routers
from chalknet.web.connection import Connection
from chalknet.web.guard import LOOPBACK_NAMES, Guard


def create_app(hosts: Collection[str] = LOOPBACK_NAMES) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.registry = Registry()
        yield
        app.state.registry.close()

    # FastAPI's own documentation pages load from the internet, so they are off.
    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.add_middleware(GZipMiddleware, compresslevel=5)
    app.add_middleware(Guard, hosts=hosts)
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
        await Connection(websocket, app.state.registry, pages.build_id()).serve()

    return app
