"""This module lists the reasons why a page or file could not be read, each with its message."""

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
    "too_complex": _("the page took too much time or memory to parse"),
    "unreadable": _("the page could not be parsed"),
    "no_content": _("the page has no readable text"),
    "no_match": _("nothing on the page matches the selectors: %(selectors)s"),
    "needs_browser": _('the page is built by scripts; read it with extract_depth: "advanced"'),
    "browser": _("the browser failed to render the page"),
    "verification": _("the site showed a verification check instead of the page"),
    "captcha": _("the site showed a CAPTCHA instead of the page"),
    "login_required": _("the site shows this page only after a login"),
    "age_check": _("the site showed an age check instead of the page"),
    "not_found": _("the site says that the page does not exist"),
    "scanned_pdf": _("the PDF is a scan or its fonts cannot be decoded, so it has no text to read"),
    "not_a_picture": _("the picture is damaged, or is of another kind than its name says"),
    "too_many_pixels": _("a picture has more than %(millions)s million pixels"),
    "illegible": _(
        "OCR could not make out the text; it may be blurred, handwritten or in a script that OCR lacks"
    ),
    "ocr_timeout": _("OCR had no time to read a page; give a longer timeout, or add the file to knowledge"),
    "insufficient_credits": _("there are not enough credits for the OCR that it needs"),
    "locked_pdf": _("the PDF is locked with a password"),
    "too_many_pages": _("the PDF has more than %(limit)s pages"),
    "locked_file": _("the file is locked with a password or copy protection"),
    "damaged_file": _("the file is damaged, or is not of the type that its name or label says"),
    "too_old": _("the file is from Office 95 or earlier; save it in a newer format"),
    "exported_markup": _(
        "the file is a web archive or XML under an Office name; open it and save it as .xlsx or .docx"
    ),
    "too_many_cells": _("the file has more than %(limit)s cells, or spreads them over more than %(grid)s"),
    "too_many_files": _("the file holds more than %(limit)s files"),
    "nested_too_deep": _("archives and attachments are nested more than %(limit)s levels deep"),
    "unsupported_compression": _("the file is compressed with a method other than Deflate; zip it again"),
    "unclosed_quote": _("the quotation mark that opens a cell on line %(line)s is never closed"),
    "picture_inside": _("a picture or scan inside another file is not read; send it by itself"),
    "not_word": _("the file is damaged, or is not a Word file"),
    "unpacks_too_large": _("the file unpacks to more than %(megabytes)s MB"),
    "not_text": _("the file is not text, or is UTF-16 with no byte order mark; save it as UTF-8"),
    "wrong_encoding": _(
        "the text is not valid %(encoding)s; save it as UTF-8, or give its encoding, such as big5 or gb18030"
    ),
    "too_deep": _("the page is nested more than %(limit)s levels deep"),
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
