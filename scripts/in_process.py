"""The real app on loopback, in the caller's own event loop, where its insides can be looked at."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn

from chalknet.rooms.registry import Registry
from chalknet.web.app import create_app
from chalknet.web.hosting import Hosting


@asynccontextmanager
async def serve_here(hosting: Hosting, rooms_file: Path) -> AsyncIterator[tuple[str, Registry]]:
    """Yields its address and its rooms."""
    app = create_app(hosting, rooms_file)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        serving = asyncio.create_task(server.serve([listener]))
        while not (server.started or serving.done()):
            await asyncio.sleep(0.01)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}", app.state.registry
        finally:
            server.should_exit = True
            await serving
