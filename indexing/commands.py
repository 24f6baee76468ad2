from django.conf import settings
from django.core.management import CommandError

from core.commands import MigratedCommand
from core.nodes.claims import claim
from core.nodes.parts import other_parts
from indexing import pgvector
from indexing.nodes import index_parts


class NodeCommand(MigratedCommand):
    """This command uses the indexes or stored files too, so it runs only on a node that shares them."""

    signs = False  # Whether it signs anything with the secret key, which the nodes must then share too.

    def claim_other_parts(self) -> None:
        if settings.KAIWU_VECTORS == "pgvector":
            try:
                pgvector.enable()
            except pgvector.PgvectorMissing as error:
                raise CommandError(str(error)) from None
        claim([*index_parts(), *other_parts(signs=self.signs)])
