import os
from argparse import ArgumentParser
from typing import Any

import httpx2
import huggingface_hub
from django.conf import settings
from django.core.management import BaseCommand, CommandError

from core.http import proxy_for, tls_context
from inference.neural import local_models_in_use
from kaiwu.children import add_child_option, end_with_parent
from retrieval.models.preparation import prepare


class Command(BaseCommand):
    help = "Downloads and prepares the local models, and waits until they are ready."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_child_option(parser)

    def handle(self, *, until_stdin_closes: bool, **_options: Any) -> None:
        if until_stdin_closes:
            end_with_parent()
            os.nice(10)
        if proxy_for(huggingface_hub.constants.ENDPOINT):
            huggingface_hub.set_client_factory(_client_through_proxy)
        for model in local_models_in_use():
            if not model.folder_in(settings.KAIWU_MODELS_DIR).exists():
                self.stderr.write(f"Preparing {model.repository} (a download of 480 MB, once)", str)
            try:
                prepare(model, settings.KAIWU_MODELS_DIR)
            except (OSError, httpx2.HTTPError, huggingface_hub.errors.HfHubHTTPError) as error:
                raise CommandError(
                    f"{model.repository} could not be prepared ({error.__cause__ or error}). Search works without it. "
                    "If huggingface.co is out of reach, set HF_ENDPOINT to a mirror, or KAIWU_PROXY."
                ) from None
            self.stdout.write(f"Ready: {model.repository}")


def _client_through_proxy() -> httpx2.Client:
    return httpx2.Client(
        proxy=settings.KAIWU_PROXY, verify=tls_context(), follow_redirects=True, timeout=None
    )
