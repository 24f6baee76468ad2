from typing import Any

from django.conf import settings


def uvicorn_options() -> dict[str, Any]:
    """Return what uvicorn is to serve and how. `kaiwu serve` and the tests both use these options."""
    return {
        "app": "kaiwu.serving:application",
        "factory": True,
        "ws": "none",
        "log_config": None,
        "access_log": False,  # It would show URLs, in which a key could be.
        "server_header": False,
        "forwarded_allow_ips": [str(network) for network in settings.KAIWU_TRUSTED_PROXIES] or None,
        "timeout_keep_alive": 75,
        "timeout_worker_healthcheck": 30,  # A process that is only busy must not be killed with its calls.
        "timeout_lame_duck": round(settings.KAIWU_DRAIN_SECONDS),
        "timeout_graceful_shutdown": 70,
    }
