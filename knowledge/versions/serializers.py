from rest_framework import serializers

from core.api.fields import Integer, RequestSerializer
from extraction.serializers import FORMATS
from knowledge.reply_schemas import DocumentSummarySerializer


class VersionSerializer(DocumentSummarySerializer):
    version = serializers.IntegerField(help_text="The revision that the document had. Send it to restore.")
    reason = serializers.ChoiceField(["replaced", "removed"])
    ended_at = serializers.DateTimeField(help_text="When it was replaced or removed.")
    expires_at = serializers.DateTimeField(help_text="When it will be deleted.")


class VersionListSerializer(serializers.Serializer[object]):
    id = serializers.CharField()
    current = DocumentSummarySerializer(allow_null=True, help_text="Null if the document was removed.")
    versions = VersionSerializer(many=True, help_text="Newest first, without the current one.")
    request_id = serializers.CharField()


class VersionContentSerializer(VersionSerializer):
    content = serializers.CharField()
    format = serializers.ChoiceField(FORMATS)
    request_id = serializers.CharField()


class RemovedListSerializer(serializers.Serializer[object]):
    documents = VersionSerializer(many=True, help_text="The last version of each, the latest removed first.")
    next_cursor = serializers.IntegerField(allow_null=True, help_text="Send it as cursor for the next page.")
    request_id = serializers.CharField()


class RestoreRequestSerializer(RequestSerializer):
    version = Integer(required=True, min_value=1, help_text="From the document's list of versions.")


class RestoredSerializer(DocumentSummarySerializer):
    status = serializers.ChoiceField(
        ["restored", "unchanged"], help_text="It is unchanged if it already had that version's content."
    )
    searchable = serializers.BooleanField(help_text="False if the index was still catching up after 30 s.")
    warnings = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="If it changed collection."
    )
    request_id = serializers.CharField()
