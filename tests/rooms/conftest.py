import asyncio
import inspect
from concurrent.futures import ThreadPoolExecutor

import pytest

from chalknet.web.hosting import Hosting
from scripts.in_process import serve_here


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    fixtures = {name: pyfuncitem.funcargs[name] for name in inspect.signature(pyfuncitem.obj).parameters}
    # Once a browser test has run, Playwright's own event loop holds the main thread.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, pyfuncitem.obj(**fixtures)).result()
    return True


@pytest.fixture
def running(tmp_path):
    def run(**hosting):
        return serve_here(Hosting(**{"shared": True, "names": ("class.test",), **hosting}), tmp_path / "rooms.sqlite")

    return run
