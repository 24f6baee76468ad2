"""These tags tell a page about this installation."""

from django import template
from django.conf import settings

register = template.Library()


@register.simple_tag
def has_mail_server() -> bool:
    return bool(settings.KAIWU_EMAIL_URL)


@register.simple_tag
def signup_is_open() -> bool:
    return bool(settings.KAIWU_SIGNUP == "open")
