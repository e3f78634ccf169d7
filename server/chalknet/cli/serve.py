"""`chalknet` with no command: serve the labs, and open the browser."""

import gc
import os
import re
import socket
import subprocess
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Literal
from urllib.parse import urlsplit

import click

from chalknet.errors import InputError

DEFAULT_PORT = 8645
_PORTS_TRIED = 20
_SOCKETS = 10_000

_OPTIONS = (
    click.option(
        "--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True,
        help="If it is busy, the next free one is used.",
    ),
    click.option("--no-browser", is_flag=True, help="Do not open the browser."),
    click.option("--share", is_flag=True, help="Listen on the network, so that a class can join."),
    click.option(
        "--visitors", type=click.Choice(["join", "labs", "rooms"]), default="join", show_default=True,
        envvar="CHALKNET_VISITORS",
        help="What people at other computers may do: join a class, also run labs, or also invite a class.",
    ),
    click.option("--host-name", "names", multiple=True, metavar="NAME", help="A name that this computer goes by."),
    click.option(
        "--public-url", default="", envvar="CHALKNET_PUBLIC_URL", metavar="URL",
        help="Where a proxy serves it, with any path prefix.",
    ),
    click.option(
        "--letter", default="", envvar="CHALKNET_LETTER", metavar="LETTER",
        help="Begins this server's join codes, so that a proxy can route by room.",
    ),
)  # fmt: skip


def serve_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def serve(
    port: int, no_browser: bool, share: bool, visitors: Literal["join", "labs", "rooms"], names: tuple[str, ...],
    public_url: str, letter: str,
) -> None:  # fmt: skip
    public_url, passphrase = public_url.rstrip("/"), os.environ.get("CHALKNET_PASSPHRASE", "")
    if public_url and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w.~-]+)*", public_url):
        raise InputError("--public-url should look like https://example.edu/chalknet.")
    if not re.fullmatch("[A-HJKMNP-Z]?", letter):
        raise InputError("--letter takes one capital letter, other than I, L and O.")
    if (passphrase and visitors != "labs") or (public_url and visitors == "join"):
        raise InputError(
            "Say who may invite a class: --visitors labs for those who know CHALKNET_PASSPHRASE, "
            "or --visitors rooms, with no passphrase, for everyone."
        )
    # A proxy looks for the server at one port only.
    listener = _listen("0.0.0.0" if share else "127.0.0.1", port, 1 if public_url else _PORTS_TRIED)
    asked, port = port, listener.getsockname()[1]
    address = f"http://127.0.0.1:{port}/"
    if asked not in (0, port):
        click.echo(f"Port {asked} is busy.")
    click.echo(f"chalknet is at {address}  (Ctrl+C stops it)")
    if not no_browser:
        # The socket already listens, so the browser starts while the server loads.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    # Imported late, so that the other commands do not wait for the web stack.
    import uvicorn
    from threadpoolctl import threadpool_limits

    from chalknet.engine.warm import warm_marker
    from chalknet.web.app import create_app
    from chalknet.web.hosting import Hosting
    from chalknet.web.protocol import MOST_MESSAGE_BYTES

    hosting = Hosting(share, port, public_url, tuple(map(str.lower, names)), visitors, passphrase, letter)
    if hosting.reachable:
        found = hosting.addresses()
        where = f"Others reach it at {found[0]}/" if found else "This computer is not on a network yet."
        click.echo(f"{where}  Open a lab and press Invite class.")
        _allow_many_sockets()
    threadpool_limits(1)
    # scipy brings a BLAS of its own, which loads later.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # The default of 5 ms is how long a click would wait while a frame is being drawn.
    sys.setswitchinterval(0.001)
    config = uvicorn.Config(
        create_app(hosting),
        root_path=urlsplit(public_url).path,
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
        # A full collection would otherwise walk all of numba and scipy, in the middle of a frame.
        gc.freeze()
        uvicorn.Server(config).run([listener])


def _allow_many_sockets() -> None:
    """macOS starts a process with room for 256 open files, which is less than a class."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _SOCKETS if hard == resource.RLIM_INFINITY else min(_SOCKETS, hard)
        if 0 < soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _listen(host: str, first_port: int, tries: int) -> socket.socket:
    failure: OSError | None = None
    for port in range(first_port, min(first_port + tries, 65536)):
        try:
            listener = socket.create_server((host, port), backlog=2048)
        except OSError as error:
            failure = error
        else:
            # Accepted sockets inherit this. Without it a small frame can wait 40 ms for the one before.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise InputError(f"No port from {first_port} on could be opened ({failure}). Choose another with --port.")
