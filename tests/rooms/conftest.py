import asyncio
import inspect

import pytest

from chalknet.web.hosting import Hosting
from scripts.in_process import serve_here


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    asyncio.run(
        pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in inspect.signature(pyfuncitem.obj).parameters})
    )
    return True


@pytest.fixture
def running(tmp_path):
    def run(**hosting):
        return serve_here(Hosting(**{"shared": True, "names": ("class.test",), **hosting}), tmp_path / "rooms.sqlite")

    return run
