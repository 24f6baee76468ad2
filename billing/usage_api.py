from collections.abc import Mapping
from datetime import date
from typing import Any

from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers

from billing.calls import Call
from billing.metering import free_of_charge
from billing.usage import MOST_DAYS, USUAL_DAYS, Figures, Period, Series, keys_of, usage_of
from billing.views import KEY_AUTH, KeyedView
from core.api.arguments import Arguments
from core.api.fields import Day, RequestSerializer, invalid
from core.api.schema import error_responses
from core.api.views import json_reply
from core.database import in_database
from core.errors import fill


class UsageQuerySerializer(RequestSerializer):
    start_date = Day(help_text=f"The first day, in UTC. Default: {USUAL_DAYS} days, ending with end_date.")
    end_date = Day(help_text=f"The last day, in UTC. Default: today. A period has at most {MOST_DAYS} days.")


class UsageFiguresSerializer(serializers.Serializer[object]):
    requests = serializers.IntegerField()
    errors = serializers.IntegerField(help_text="Requests with a status of 400 or above.")  # type: ignore[assignment]
    credits = serializers.FloatField(help_text="Exact.")


class UsageDaySerializer(UsageFiguresSerializer):
    date = serializers.DateField()


class KeyUsageSerializer(UsageFiguresSerializer):
    id = serializers.IntegerField(allow_null=True, help_text="Null for calls from the dashboard.")
    name = serializers.CharField(allow_null=True, help_text="Null if there is no such key any more.")
    days = UsageDaySerializer(many=True, help_text="The days on which it was used.")


class EndpointUsageSerializer(UsageFiguresSerializer):
    endpoint = serializers.CharField(allow_blank=True)
    days = UsageDaySerializer(many=True, help_text="The days on which it was used.")


class UsageReportSerializer(UsageFiguresSerializer):
    start_date = serializers.DateField()
    end_date = serializers.DateField()
    days = UsageDaySerializer(many=True, help_text="Every day of the period.")
    keys = KeyUsageSerializer(many=True)
    endpoints = EndpointUsageSerializer(many=True)
    request_id = serializers.CharField()


class UsageView(KeyedView):
    route = "v1/usage"

    @extend_schema(
        operation_id="getUsage",
        tags=["Credits"],
        summary="The organisation's requests and credits, by day, key and endpoint",
        description="Free. The same numbers as the dashboard's overview.",
        auth=KEY_AUTH,
        parameters=[UsageQuerySerializer],
        responses={200: UsageReportSerializer, **error_responses(400, 401, 403, 429, 500)},
    )
    async def get(self, sent: Arguments) -> HttpResponse:
        period = _period(**UsageQuerySerializer.parse(sent.query.dict()))
        async with free_of_charge(self.call, None):
            return json_reply(await in_database(_report, self.call, period))


def _period(start_date: date | None = None, end_date: date | None = None) -> Period:
    usual = Period.last(end=end_date)
    period = Period(start_date or usual.start, usual.end)
    if not 0 <= (period.end - period.start).days < MOST_DAYS:
        problem = _("must be on or before end_date, in a period of at most %(days)s days.")
        raise invalid("start_date", fill(problem, days=MOST_DAYS))
    return period


def _report(call: Call, period: Period) -> dict[str, object]:
    usage, keys = usage_of(call.organisation_id, period), keys_of(call.organisation_id)
    names = {key_id: key.name for key_id, key in keys.items()}
    return {
        "start_date": period.start,
        "end_date": period.end,
        **_figures(usage.total),
        "days": _days(usage.days),
        "keys": [{"id": key.name or None, "name": names.get(key.name), **_series(key)} for key in usage.keys],
        "endpoints": [{"endpoint": each.name, **_series(each)} for each in usage.endpoints],
        "request_id": call.request_id,
    }


def _series(series: Series[Any]) -> dict[str, object]:
    return {**_figures(series.total), "days": _days(series.days)}


def _days(days: Mapping[date, Figures]) -> list[dict[str, object]]:
    return [{"date": day, **_figures(figures)} for day, figures in days.items()]


def _figures(figures: Figures) -> dict[str, object]:
    return {"requests": figures.requests, "errors": figures.errors, "credits": figures.credits}
