from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header


def attachment(name: str, content_type: str, pieces: Iterator[bytes]) -> StreamingHttpResponse:
    """Stream a download. The pieces are made in a thread, so making one may read the database."""
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(_one_by_one(pieces), content_type=content_type, headers=headers)


async def _one_by_one(pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Django would read a plain iterator to its end before it sent anything."""
    while piece := await sync_to_async(lambda: next(pieces, None))():
        yield piece
