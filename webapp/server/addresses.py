"""Where the server listens, and the names by which it may be reached."""

import ipaddress
import socket

import psutil

from webapp.common.errors import RefusedError


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        reason = getattr(error, "strerror", None) or error
        raise RefusedError(
            f"Sideline can't listen on {host}, port {port}: {reason}. Try another --port or --host."
        ) from error
    # Accepted connections inherit this. Without it, small responses wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def reachable_at(host: str, listener: socket.socket) -> list[str]:
    """Hosts for URLs, with the one for this computer first."""
    if not ipaddress.ip_address(listener.getsockname()[0]).is_unspecified:
        return [f"[{host}]" if ":" in host else host]
    found = [
        address.address
        for addresses in psutil.net_if_addrs().values()
        for address in addresses
        if address.family == listener.family
    ]
    outward = [a for a in found if not ipaddress.ip_address(a).is_loopback and "%" not in a]
    if listener.family == socket.AF_INET6:
        return [f"[{address}]" for address in ("::1", *outward)]
    return ["127.0.0.1", *outward]


def own_names() -> list[str]:
    name = socket.gethostname()
    return [name, f"{name.partition('.')[0]}.local"]
