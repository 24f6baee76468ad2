from django.http import HttpRequest
from django_ratelimit.core import is_ratelimited


def too_often(request: HttpRequest, action: str, most: int, per: str, about: str = "") -> bool:
    """Count this attempt, and tell whether it is one too many. `per` is "m" or "h". Each `about` counts apart."""
    who = f"{request.user.pk} {about}"
    return bool(is_ratelimited(request, action, key=lambda *_: who, rate=f"{most}/{per}", increment=True))
