import asyncio
import inspect
import socket
from contextlib import asynccontextmanager

import pytest
import uvicorn

from chalknet.web.app import create_app
from chalknet.web.hosting import Hosting


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    asyncio.run(pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in inspect.signature(pyfuncitem.obj).parameters}))
    return True


@pytest.fixture
def running(tmp_path):
    """The real app on loopback, in the test's own event loop. It yields its address and its registry."""

    @asynccontextmanager
    async def run(**hosting):
        app = create_app(Hosting(**{"shared": True, "names": ("class.test",), **hosting}), tmp_path / "rooms.sqlite")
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

    return run
