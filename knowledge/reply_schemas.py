"""These serializers only describe the replies of `/v1/knowledge`, for OpenAPI."""

from rest_framework import serializers

from billing.views import ReceiptSerializer
from extraction.serializers import FORMATS


class AddResultSerializer(serializers.Serializer[object]):
    name = serializers.CharField(help_text="The URL, title or file name; for JSON Lines, with the line.")
    status = serializers.ChoiceField(["added", "updated", "unchanged", "queued", "failed"])
    job_id = serializers.CharField(
        required=False, help_text="If it is queued: the job that will read and add it."
    )
    id = serializers.CharField(required=False)
    title = serializers.CharField(required=False)
    url = serializers.CharField(required=False, help_text="As search results give it.")
    collection = serializers.CharField(required=False)
    external_id = serializers.CharField(required=False)
    same_name_as = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="The ids of up to 10 documents with the same file name, title or url, which were kept.",
    )
    warnings = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="What was left out of it, or is worth a look.",
    )
    error = serializers.CharField(required=False, help_text="Why it failed, for people.")
    error_code = serializers.CharField(required=False, help_text="Why it failed, for programs.")


class AddResponseSerializer(ReceiptSerializer):
    results = AddResultSerializer(many=True, help_text="Pages, then documents, then files.")
    success_count = serializers.IntegerField()
    failed_count = serializers.IntegerField()
    searchable = serializers.BooleanField(
        help_text="False if the index was still catching up after 30 s, or could not take one of them."
    )


class DocumentSummarySerializer(serializers.Serializer[object]):
    id = serializers.CharField()
    title = serializers.CharField()
    url = serializers.CharField(help_text="The page's, or else this document's own address.")
    external_id = serializers.CharField(allow_null=True)
    file_name = serializers.CharField(allow_null=True)
    collection = serializers.CharField()
    metadata = serializers.DictField()
    published = serializers.CharField(allow_null=True, help_text="ISO 8601.")
    language = serializers.CharField(allow_null=True)
    revision = serializers.IntegerField(help_text="From 1; each update adds one.")
    bytes = serializers.IntegerField(help_text="What it takes of the storage.")
    created_at = serializers.DateTimeField()
    updated_at = serializers.DateTimeField()


class DocumentSerializer(DocumentSummarySerializer):
    content = serializers.CharField()
    format = serializers.ChoiceField(FORMATS)
    request_id = serializers.CharField()


class EditedSerializer(DocumentSummarySerializer):
    searchable = serializers.BooleanField(help_text="False if the index was still catching up after 30 s.")
    request_id = serializers.CharField()


class CollectionSerializer(serializers.Serializer[object]):
    name = serializers.CharField()
    documents = serializers.IntegerField()


class CollectionListSerializer(serializers.Serializer[object]):
    collections = CollectionSerializer(many=True, help_text="Those that hold a document, by name.")
    request_id = serializers.CharField()


class StorageSerializer(serializers.Serializer[object]):
    used_bytes = serializers.IntegerField()
    limit_bytes = serializers.IntegerField()


class VectorProgressSerializer(serializers.Serializer[object]):
    done = serializers.IntegerField()
    total = serializers.IntegerField()


class DocumentListSerializer(serializers.Serializer[object]):
    documents = DocumentSummarySerializer(many=True, help_text="The latest added first.")
    total = serializers.IntegerField(help_text="Of those that match, on every page.")
    next_cursor = serializers.IntegerField(allow_null=True, help_text="Send it as cursor for the next page.")
    storage = StorageSerializer()
    vectors = VectorProgressSerializer(
        allow_null=True, help_text="Search by meaning covers those that are done. Null for a limited caller."
    )
    unindexed = serializers.ListField(
        child=serializers.CharField(), help_text="The ids of documents that could not be indexed for search."
    )
    request_id = serializers.CharField()


class DeletedManySerializer(serializers.Serializer[object]):
    deleted = serializers.IntegerField(help_text="How many were deleted.")
    not_found = serializers.ListField(child=serializers.CharField(), help_text="The other ids.")
    request_id = serializers.CharField()


class DeletedSerializer(serializers.Serializer[object]):
    id = serializers.CharField()
    deleted = serializers.BooleanField()
    request_id = serializers.CharField()
