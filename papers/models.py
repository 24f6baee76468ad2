"""The operator's corpus keeps each record as its source gave it. A work is read by merging its records."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class StoredRecord(models.Model):
    id = models.BigIntegerField(primary_key=True)
    collection = models.CharField(max_length=8)
    # OpenAlex's id, whose newer versions replace it. For other sources, a hash of the content.
    identity = models.CharField(max_length=40, unique=True)
    work = models.BigIntegerField(help_text="The lowest id among the records of the same work.")
    body = models.BinaryField()
    # These two can be null so that SQLite adds them without copying the table.
    # The record's ids, between spaces, that name another work which has them too.
    ceded = models.TextField(null=True)  # noqa: DJ001
    # False once a file has corrected it. Null if it was imported before files were recorded.
    is_current = models.BooleanField(null=True)

    class Meta:
        indexes = [models.Index(fields=["collection", "work"], name="records_of_a_work")]

    def __str__(self) -> str:
        return self.identity


class Key(models.Model):
    """Records that share a key may be of the same work."""

    pk = models.CompositePrimaryKey("key", "record_id")
    key = models.CharField(max_length=320)
    record_id = models.BigIntegerField()

    def __str__(self) -> str:
        return self.key


class Text(models.Model):
    doc_id = models.CharField(max_length=64, primary_key=True)
    source_type = models.CharField(max_length=8)
    page_starts = models.JSONField(default=list)
    markdown = models.BinaryField()  # UTF-8, which offsets count in.

    def __str__(self) -> str:
        return self.doc_id


class Change(models.Model):
    """The work's records changed, and the index has yet to follow."""

    collection = models.CharField(max_length=8)
    document_id = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["collection", "id"], name="paper_changes_in_order")]

    def __str__(self) -> str:
        return f"{self.pk}: {self.document_id}"


class Numbering(models.Model):
    """This table has one row, which whoever changes records locks first."""

    last_record = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.last_record)


class Provider(models.Model):
    """A provider is a file, or a filter on OpenAlex's API, that records were imported from."""

    digest = models.CharField(max_length=64, unique=True)  # Of the name, which may be too long to index.
    name = models.TextField()  # A file's full path.
    readings = models.IntegerField(default=0)  # How many imports of it have begun.
    size = models.BigIntegerField(default=0)  # How many records it had when the last of them began.

    def __str__(self) -> str:
        return self.name


class Holding(models.Model):
    """A provider has this record. A record stays for as long as any provider has it."""

    pk = models.CompositePrimaryKey("record_id", "provider_id")
    record_id = models.BigIntegerField()
    provider_id = models.BigIntegerField()
    reading = models.IntegerField()  # The last of the provider's readings that had it.
    version = models.BigIntegerField()  # A checksum of the body that the provider gave.

    class Meta:
        indexes = [models.Index(fields=["provider_id", "reading"], name="holdings_of_a_provider")]

    def __str__(self) -> str:
        return f"{self.provider_id}: {self.record_id}"


class Mention(models.Model):
    """A work names this author or source. The derived authors and sources are counted from these."""

    pk = models.CompositePrimaryKey("entity", "work")
    entity = models.BigIntegerField()  # A hash of the ORCID or the name.
    work = models.BigIntegerField(db_index=True)
    collection = models.CharField(max_length=8)
    facts = models.BinaryField()

    def __str__(self) -> str:
        return f"{self.work}: {self.entity}"


class Recount(models.Model):
    """The mentions of this author or source changed, and its record has yet to follow."""

    entity = models.BigIntegerField(primary_key=True)

    def __str__(self) -> str:
        return str(self.entity)


class Import(models.Model):
    """This says how far an unfinished import has read a file, or a filter on OpenAlex's API."""

    source = models.TextField(_("source"))
    signature = models.CharField(max_length=64, unique=True)
    items = models.BigIntegerField(_("records read"), default=0)
    bad = models.BigIntegerField(_("bad records"), default=0)
    cursor = models.TextField(blank=True)
    provider = models.ForeignKey(Provider, models.CASCADE, null=True)
    reading = models.IntegerField(default=0)
    is_finished = models.BooleanField(_("finished"), default=False)
    updated_at = models.DateTimeField(_("updated"), auto_now=True, db_index=True)

    class Meta:
        verbose_name = _("import in progress")
        verbose_name_plural = _("imports in progress")

    def __str__(self) -> str:
        return self.source
