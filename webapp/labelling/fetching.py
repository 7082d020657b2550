"""Fetches a picture by URL, from public addresses only."""

import ipaddress
import socket
import threading
import time
from contextlib import suppress
from http.client import HTTPException
from urllib.parse import urljoin

from django.conf import settings
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError
from urllib3.util import Url, parse_url

from classifier.errors import ExplainedError

MOST_BYTES = 50 * 1024**2
MOST_SECONDS = 30.0
MOST_REDIRECTS = 5
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def resolve(host: str) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


def is_allowed(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        if address in _NAT64:
            return is_allowed(str(ipaddress.IPv4Address(address.packed[-4:])))
        if carried := address.ipv4_mapped or address.sixtofour:
            return is_allowed(str(carried))
    is_public = address.is_global and not (address.is_multicast or address.is_reserved)
    return is_public or any(address in ipaddress.ip_network(n) for n in settings.URL_NETWORKS)


def fetch(url: str) -> bytes:
    deadline = time.monotonic() + MOST_SECONDS
    try:
        for _ in range(MOST_REDIRECTS + 1):
            content, redirect = _get(parse_url(url), deadline)
            if time.monotonic() >= deadline:
                raise TimeoutError
            if not redirect:
                return content
            url = urljoin(url, redirect)
    except socket.gaierror as error:
        raise ExplainedError("This link's server can't be found.") from error
    except (OSError, HTTPError, HTTPException, ValueError) as error:
        if time.monotonic() >= deadline:
            raise ExplainedError(f"This link took over {MOST_SECONDS:g} seconds.") from error
        raise ExplainedError(f"This link can't be fetched: {type(error).__name__}.") from error
    raise ExplainedError(f"This link redirects over {MOST_REDIRECTS} times.")


def _get(url: Url, deadline: float) -> tuple[bytes, str | None]:
    if url.scheme not in ("http", "https") or not url.host:
        raise ExplainedError("Only http and https links can be fetched.")
    host = url.host.strip("[]")
    addresses = sorted(resolve(host), key=lambda address: ":" in address)
    if not all(map(is_allowed, addresses)):
        raise ExplainedError("This link leads to a private address, which Sideline doesn't fetch.")
    # To the address that was checked, since a second look-up might give another.
    left = max(0.01, deadline - time.monotonic())
    connection = (
        HTTPSConnection(addresses[0], url.port or 443, server_hostname=host, timeout=left)
        if url.scheme == "https"
        else HTTPConnection(addresses[0], url.port or 80, timeout=left)
    )
    connection.connect()
    # A server that drips bytes never trips the socket's own timeout.
    timer = threading.Timer(deadline - time.monotonic(), _hang_up, [connection.sock])
    timer.start()
    try:
        headers = {"Host": url.netloc or host, "User-Agent": "Sideline", "Accept": "image/*, */*"}
        connection.request("GET", url.request_uri, headers=headers, preload_content=False)
        with connection.getresponse() as response:
            if redirect := response.get_redirect_location():
                return b"", str(redirect)
            if response.status != 200:
                raise ExplainedError(f"This link's server answered with error {response.status}.")
            stated = response.length_remaining or 0
            if stated > MOST_BYTES or len(content := response.read(MOST_BYTES + 1)) > MOST_BYTES:
                raise ExplainedError(f"This file is over {MOST_BYTES // 1024**2} MB.")
            return content, None
    finally:
        timer.cancel()
        connection.close()


def _hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
