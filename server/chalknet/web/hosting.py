"""Where the server can be reached, and who may do what there."""

import hmac
import ipaddress
import re
import socket
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

import psutil
from starlette.requests import HTTPConnection

from chalknet.rooms.store import Tier

Visitors = Literal["join", "labs", "rooms"]

_PRIVATE_SUFFIXES = (".local", ".test", ".internal", ".home.arpa")
"""Nobody outside the network can own such a name, so it is no use for DNS rebinding."""
_VIRTUAL = re.compile(r"docker|br-|veth|vmnet|vbox|virbr|virtual|vmware|u?tun|tap|wg|tailscale|zt", re.IGNORECASE)


@dataclass(frozen=True)
class Hosting:
    shared: bool = False
    """It listens on the network, and not just on loopback."""
    port: int = 0
    public_url: str = ""
    """Where a proxy serves it, without the last slash."""
    names: tuple[str, ...] = ()
    visitors: Visitors = "join"
    """What people at other computers may do: join a class, also run labs of their own, or also invite a class."""
    passphrase: str = field(default="", repr=False)
    """Lets a visitor who runs a lab invite a class."""
    letter: str = ""

    @property
    def reachable(self) -> bool:
        return self.shared or bool(self.public_url)

    def answers_to(self, name: str) -> bool:
        if name in ("localhost", "127.0.0.1", "::1", *self.names) or name == urlsplit(self.public_url).hostname:
            return True
        own = name == socket.gethostname().lower() or name.endswith(_PRIVATE_SUFFIXES)
        return self.shared and (own or _address(name) is not None)

    def tier_of(self, connection: HTTPConnection) -> Tier | None:
        """The kind of room that this caller may open, if any. Behind a proxy nobody is at this computer."""
        peer = _address(connection.client.host if connection.client else "")
        proxied = self.public_url or "x-forwarded-for" in connection.headers or "forwarded" in connection.headers
        if not self.reachable or self.visitors == "rooms" or (peer and peer.is_loopback and not proxied):
            return "host"
        return "visitor" if self.visitors == "labs" else None

    def is_passphrase(self, words: str) -> bool:
        return bool(self.passphrase) and hmac.compare_digest(words.encode(), self.passphrase.encode())

    def addresses(self) -> list[str]:
        """What a phone might reach, the likeliest first. It is read afresh, since laptops change networks."""
        if self.public_url:
            return [self.public_url]
        return [f"http://{name}:{self.port}" for name in (*self.names, *network_addresses())] if self.shared else []


def network_addresses() -> list[str]:
    """From the system's list of interfaces, so it sends nothing and works offline. VPNs and bridges come last."""
    up = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    found = [
        (bool(_VIRTUAL.match(name)), address.is_link_local, not name.lower().startswith(("wl", "wi", "en0")), address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in up and entry.family == socket.AF_INET
        if not (address := ipaddress.IPv4Address(entry.address)).is_loopback
    ]
    return [str(address) for *_, address in sorted(found)]


def origin_of(connection: HTTPConnection) -> str:
    """Whom a wrong guess is counted against. One IPv6 customer has a whole /64."""
    host = connection.client.host if connection.client else ""
    address = _address(host)
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or int(address) >> 64)
    return host


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None
