from typing import Any

from django.http import HttpRequest, HttpResponse
from whitenoise.middleware import WhiteNoiseMiddleware


class StaticFiles(WhiteNoiseMiddleware):  # type: ignore[misc]
    """This sends each file whole. Under ASGI, Django would gather WhiteNoise's stream anyway, and warn of it."""

    @staticmethod
    def serve(static_file: Any, request: HttpRequest) -> HttpResponse:
        stream = WhiteNoiseMiddleware.serve(static_file, request)
        whole = HttpResponse(stream, status=stream.status_code)  # This reads the stream and closes it.
        whole.headers = stream.headers
        return whole
