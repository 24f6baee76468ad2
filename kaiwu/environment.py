import json
import os
import re
import secrets
from collections.abc import Sequence
from dataclasses import replace
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured
from dotenv import dotenv_values
from filelock import FileLock

from retrieval.models.service import DEFAULT_CONTEXT, Service

_LEAST_CONTEXT = 2048  # Tokens. Less holds the instructions, a reply and hardly one source.

_values = {**dotenv_values(os.environ.get("KAIWU_ENV_FILE", ".env"), encoding="utf-8-sig"), **os.environ}
# Hugging Face's library reads these from the environment only.
os.environ.update({name: value for name, value in _values.items() if name.startswith("HF_") and value})
os.environ.setdefault("HF_HUB_DISABLE_XET", "1")  # That transport would go round KAIWU_PROXY.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def text(name: str, default: str = "") -> str:
    return (_values.get(name) or "").strip() or default


def items(name: str) -> list[str]:
    return text(name).replace("，", ",").replace(",", " ").split()


def choice(name: str, allowed: Sequence[str], default: str) -> str:
    return _allowed(name, text(name, default), allowed)


def choices(name: str, allowed: Sequence[str]) -> list[str]:
    return [_allowed(name, item, allowed) for item in items(name)]


def flag(name: str, default: bool = False) -> bool:
    yes, no = ("true", "1", "yes", "on"), ("false", "0", "no", "off")
    return choice(name, yes + no, str(default)) in yes


def number(name: str, default: float, most: float = 1e9, *, zero: bool = False) -> float:
    value = text(name, str(default))
    if not (value.replace(".", "", 1).isdecimal() and (zero or float(value)) and float(value) <= most):
        least = "from 0" if zero else "above 0"
        raise ImproperlyConfigured(f"{name} must be a number {least} and at most {most:,.0f}, not {value!r}.")
    return float(value)


def url(name: str, default: str = "") -> str:
    value = text(name, default)
    return value and _base_url(name, value)


def urls(name: str) -> list[str]:
    return list(dict.fromkeys(_base_url(name, item) for item in items(name)))


def origins(name: str) -> list[str]:
    values = [item.rstrip("/") for item in items(name)]
    if not all(re.fullmatch(r"[\w.+-]+://[\w.:\[\]-]+", value) for value in values):
        raise ImproperlyConfigured(f"{name} takes origins such as https://app.example, with no path.")
    return values


def service(url_name: str, model_name: str, key_name: str, *, needs_model: bool = False) -> Service | None:
    address, model = url(url_name), text(model_name)
    if model and not address:
        raise ImproperlyConfigured(f"{model_name} needs {url_name}.")
    if needs_model and address and not model:
        raise ImproperlyConfigured(f"{url_name} needs {model_name}.")
    if not re.fullmatch(r"[ -~]*", key := text(key_name)):
        raise ImproperlyConfigured(f"{key_name} has characters that no key has.")
    return Service(address, model, key) if address else None


def language_model(base: Service | None, context_name: str, body_name: str) -> Service | None:
    context = text(context_name, str(DEFAULT_CONTEXT))
    if not (context.isdecimal() and int(context) >= _LEAST_CONTEXT):
        raise ImproperlyConfigured(
            f"{context_name} takes a number of tokens from {_LEAST_CONTEXT}, such as 32768; not {context!r}."
        )
    extra_body = _body_fields(body_name)
    return base and replace(base, context=int(context), extra_body=extra_body)


def domains(name: str) -> list[str]:
    values = [item.lower().lstrip("*.").rstrip(".") for item in items(name)]
    if not all(re.fullmatch(r"[a-z\d_.-]*[a-z][a-z\d-]*", value) for value in values):
        raise ImproperlyConfigured(f"{name} takes host names or domains, such as corp.example.com.")
    return values


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(item, strict=False) for item in items(name)]
    except ValueError as error:
        raise ImproperlyConfigured(f"{name} takes networks such as 10.0.0.0/8: {error}.") from None


def database(name: str) -> dict[str, Any]:
    if not text(name).startswith(("postgres://", "postgresql://")):
        raise ImproperlyConfigured(f"{name} must look like postgresql://user:password@host/database.")
    return dict(environ.Env.db_url_config(text(name)))


def email(name: str) -> dict[str, object]:
    return dict(environ.Env.email_url_config(text(name, "consolemail://")))


def secret_key(data_dir: Path) -> str:
    """Return the installation's secret, which is made once however many processes start together."""
    path = data_dir / "secret_key"
    with FileLock(data_dir / "secret_key.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()


def replace_secret_key(data_dir: Path, key: str) -> None:
    with FileLock(data_dir / "secret_key.lock"):
        (data_dir / "secret_key").write_text(key)


def _body_fields(name: str) -> dict[str, Any]:
    try:
        fields = json.loads(text(name, "{}"))
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise ImproperlyConfigured(f"""{name} takes a JSON object, such as '{{"enable_thinking": false}}'.""")
    if taken := fields.keys() & {"model", "messages", "stream", "response_format"}:
        raise ImproperlyConfigured(f"{name} cannot set {min(taken)}, which Kaiwu chooses for each call.")
    if not all(
        isinstance(fields.get(limit), int | None) for limit in ("max_tokens", "max_completion_tokens")
    ):
        raise ImproperlyConfigured(f"{name} must give a limit on tokens as a whole number.")
    return fields


def _allowed(name: str, value: str, allowed: Sequence[str]) -> str:
    if value.lower() not in allowed:
        raise ImproperlyConfigured(f"{name} takes {', '.join(allowed)}; not {value!r}.")
    return value.lower()


def _base_url(name: str, value: str) -> str:
    # The value is not quoted back: it may hold a password.
    problem = ImproperlyConfigured(f"{name} takes an address such as http://host:8080 or https://host.")
    try:
        parts = urlsplit(value)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or parts.port == 0:
            raise problem
    except ValueError:
        raise problem from None
    return value.rstrip("/")
