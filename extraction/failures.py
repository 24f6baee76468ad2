"""Every reason why a page could not be read."""

from django.utils.translation import gettext_lazy as _

from core.errors import Message, fill

MESSAGES: dict[str, Message] = {
    "forbidden_url": _("invalid or not allowed URL"),
    "dns": _("the host name could not be resolved"),
    "connection": _("the connection failed"),
    "proxy": _("the outbound proxy could not be used; the operator should check KAIWU_PROXY"),
    "tls": _("TLS failed: %(reason)s"),
    "timeout": _("timeout"),
    "http_error": _("HTTP %(status)s"),
    "too_many_redirects": _("too many redirects"),
    "bad_reply": _("the site's reply was broken or cut short"),
    "unsupported_type": _("unsupported content type: %(type)s"),
    "too_large": _("the page is larger than %(megabytes)s MB"),
    "too_complex": _("the page took too long to parse"),
    "unreadable": _("the page could not be parsed"),
    "no_content": _("the page has no readable text"),
    "internal_error": _("an internal error stopped the page from being read"),
}


class PageFailure(Exception):
    """One page failed. `status` is the site's HTTP status, when that is the reason."""

    def __init__(
        self, code: str, message: "Message | None" = None, *, status: int | None = None, **values: object
    ) -> None:
        super().__init__(code)
        self.code = code
        self.status = status
        self.message: Message = fill(MESSAGES[code] if message is None else message, status=status, **values)
