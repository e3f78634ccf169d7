"""`chalknet` with no command: serve the labs, and open the browser."""

import os
import socket
import subprocess
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import click

from chalknet.errors import InputError

DEFAULT_PORT = 8645
_PORTS_TRIED = 20


def serve_options(command: Callable[..., Any]) -> Callable[..., Any]:
    port = click.option(
        "--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True,
        help="If it is busy, the next free one is used.",
    )  # fmt: skip
    return port(click.option("--no-browser", is_flag=True, help="Do not open the browser.")(command))


def serve(port: int, no_browser: bool) -> None:
    listener = _listen("127.0.0.1", port)
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
    if port not in (0, listener.getsockname()[1]):
        click.echo(f"Port {port} is busy.")
    click.echo(f"chalknet is at {address}  (Ctrl+C stops it)")
    if not no_browser:
        # The socket already listens, so the browser starts while the server loads.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    # Imported late, so that the other commands do not wait for the web stack.
    import uvicorn
    from threadpoolctl import threadpool_limits

    from chalknet.engine.warm import warm_marker
    from chalknet.web.app import create_app
    from chalknet.web.protocol import MOST_MESSAGE_BYTES

    threadpool_limits(1)
    # The default of 5 ms is how long a click would wait while a frame is being drawn.
    sys.setswitchinterval(0.001)
    config = uvicorn.Config(
        create_app(),
        log_level="warning",
        ws_max_size=MOST_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=2,
    )
    with ExitStack() as stack:
        if os.environ.get("CHALKNET_WARM") != "0" and not warm_marker().exists() and warm_marker().parent.is_dir():
            # It ends by itself when its input closes, even if the server is killed.
            command = [sys.executable, "-m", "chalknet.engine.warm", "--background"]
            stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL))
        uvicorn.Server(config).run([listener])


def _listen(host: str, first_port: int) -> socket.socket:
    failure: OSError | None = None
    for port in range(first_port, min(first_port + _PORTS_TRIED, 65536)):
        try:
            listener = socket.create_server((host, port), backlog=2048)
        except OSError as error:
            failure = error
        else:
            # Accepted sockets inherit this. Without it a small frame can wait 40 ms for the one before.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise InputError(f"No port from {first_port} on could be opened ({failure}). Choose another with --port.")
