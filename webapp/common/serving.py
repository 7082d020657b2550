"""Serves stored files with Range support, a block at a time."""

import asyncio
import hashlib
import re
from collections.abc import AsyncIterator, Iterator

from django.core.files.storage import default_storage
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.cache import get_conditional_response
from django.utils.http import content_disposition_header

from webapp.common.storage import storage_of

BLOCK_BYTES = 1024**2
_ONE_RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,18})", re.ASCII | re.IGNORECASE)


def requested_range(header: str, size: int) -> range | None:
    """None where the whole file should be sent; empty where the range lies past its end."""
    match = _ONE_RANGE.fullmatch(header.strip())
    if not match or not any(match.groups()):
        return None
    first, last = match.groups()
    if not first:
        return range(max(0, size - int(last)), size)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(size, int(last) + 1) if last else size)


def serve_file(
    request: HttpRequest, name: str, content_type: str, *, download_as: str | None = None
) -> HttpResponseBase:
    try:
        size = storage_of(name).size(name)
    except FileNotFoundError as error:
        raise Http404("This file is missing from the server's storage.") from error
    headers = _cache_headers(name) | {"Accept-Ranges": "bytes"}
    if unchanged := get_conditional_response(request, etag=headers["ETag"]):
        return unchanged
    part = None
    if request.headers.get("If-Range", headers["ETag"]) == headers["ETag"]:
        part = requested_range(request.headers.get("Range", ""), size)
    if part is not None:
        if not part:
            return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
        headers["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{size}"
    if download_as:
        headers["Content-Disposition"] = content_disposition_header(True, download_as) or ""
    status, part = (200, range(size)) if part is None else (206, part)
    headers["Content-Length"] = str(len(part))
    blocks = _blocks(name, range(0) if request.method == "HEAD" else part)
    return StreamingHttpResponse(blocks, content_type=content_type, status=status, headers=headers)


def serve_jpeg(request: HttpRequest, name: str, offset: int = 0, size: int = -1) -> HttpResponse:
    """One picture, which may be a part of a stored file."""
    headers = _cache_headers(f"{name}:{offset}")
    if unchanged := get_conditional_response(request, etag=headers["ETag"]):
        return unchanged
    try:
        return HttpResponse(read_part(name, offset, size), "image/jpeg", headers=headers)
    except FileNotFoundError as error:
        raise Http404("This picture is missing from the server's storage.") from error


def serve_made(blocks: Iterator[bytes], content_type: str, filename: str) -> HttpResponseBase:
    """A download that is made as it is sent. `blocks` must not use the database."""

    async def one_at_a_time() -> AsyncIterator[bytes]:
        while (block := await asyncio.to_thread(next, blocks, None)) is not None:
            yield block

    headers = {"Content-Disposition": content_disposition_header(True, filename) or ""}
    return StreamingHttpResponse(one_at_a_time(), content_type=content_type, headers=headers)


def download_name(title: str, suffix: str) -> str:
    return (
        re.sub(r'[\x00-\x1f\x7f\\/:*?"<>|]+', " ", title).strip(" .")[:120] or "sideline"
    ) + suffix


def read_blocks(name: str) -> Iterator[bytes]:
    with default_storage.open(name) as file:
        yield from file.chunks(BLOCK_BYTES)


def read_part(name: str, offset: int, size: int) -> bytes:
    with default_storage.open(name) as file:
        file.seek(offset)
        return bytes(file.read(size))


def _cache_headers(name: str) -> dict[str, str]:
    # A stored name is never reused for other content. Browsers ask each time, so access is checked.
    etag = f'"{hashlib.sha256(name.encode()).hexdigest()[:24]}"'
    return {"ETag": etag, "Cache-Control": "private, no-cache"}


async def _blocks(name: str, part: range) -> AsyncIterator[bytes]:
    with await asyncio.to_thread(storage_of(name).open, name) as file:
        file.seek(part.start)
        for position in part[::BLOCK_BYTES]:
            yield await asyncio.to_thread(file.read, min(BLOCK_BYTES, part.stop - position))
