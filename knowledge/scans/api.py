from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers

from billing.views import KEY_AUTH, KeyedView
from core.api.arguments import Arguments
from core.api.schema import error_responses
from core.api.views import json_reply
from core.database import in_corpus
from core.jobs.models import Status
from knowledge.api_common import ID
from knowledge.reply_schemas import AddResultSerializer
from knowledge.scans import jobs
from knowledge.scans.results import described


class OcrProgressSerializer(serializers.Serializer[object]):
    done = serializers.IntegerField()
    total = serializers.IntegerField(help_text="The pages that need OCR.")


class OcrJobSerializer(serializers.Serializer[object]):
    id = serializers.CharField()
    name = serializers.CharField(help_text="The file's name or URL.")
    status = serializers.ChoiceField(Status.values)
    stop_reason = serializers.CharField(allow_null=True)
    pages = OcrProgressSerializer()
    credits_spent = serializers.FloatField()
    result = AddResultSerializer(
        allow_null=True, help_text="What adding the file came to, once it has been read."
    )
    created_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True)


class OcrJobStateSerializer(OcrJobSerializer):
    request_id = serializers.CharField()


class OcrJobListSerializer(serializers.Serializer[object]):
    jobs = OcrJobSerializer(many=True)
    request_id = serializers.CharField()


class OcrJobsView(KeyedView):
    route = "v1/knowledge/jobs"

    @extend_schema(
        operation_id="listOcrJobs",
        tags=["Knowledge"],
        summary="The latest 200 jobs that read long scans, newest first",
        description="Free.",
        auth=KEY_AUTH,
        responses={200: OcrJobListSerializer, **error_responses(401, 403, 500)},
    )
    async def get(self, sent: Arguments) -> HttpResponse:
        found = await in_corpus(jobs.newest, self.call.caller)
        return json_reply({"jobs": [described(job) for job in found], "request_id": self.request_id})


class OcrJobView(KeyedView):
    route = "v1/knowledge/jobs/<str:id>"

    @extend_schema(
        operation_id="readOcrJob",
        tags=["Knowledge"],
        summary="The progress of a long scan, and at the end its result",
        description="Free.",
        auth=KEY_AUTH,
        parameters=[ID],
        responses={200: OcrJobStateSerializer, **error_responses(401, 403, 404, 500)},
    )
    async def get(self, sent: Arguments, id: str) -> HttpResponse:
        job = await in_corpus(jobs.read, self.call.caller, id)
        return json_reply({**described(job), "request_id": self.request_id})

    @extend_schema(
        operation_id="cancelOcrJob",
        tags=["Knowledge"],
        summary="Cancel the reading of a long scan",
        description="Free. If the file is added again within 3 days, the new job goes on from where this one stopped.",
        auth=KEY_AUTH,
        parameters=[ID],
        responses={200: OcrJobStateSerializer, **error_responses(401, 403, 404, 500)},
    )
    async def delete(self, sent: Arguments, id: str) -> HttpResponse:
        job = await in_corpus(jobs.cancel, self.call.caller, id)
        return json_reply({**described(job), "request_id": self.request_id})
