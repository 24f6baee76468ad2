"""The API's paths. Pages are in `urls.py`."""

from django.urls import path, re_path

from billing.api import CreditsView, StatsView
from billing.usage_api import UsageView
from compat import urls as compat_urls
from extraction.api import ExtractView
from kaiwu.meta import (
    HealthView,
    LlmsFullTxtView,
    LlmsTxtView,
    NotFoundView,
    OpenApiRedirectView,
    OpenApiView,
)
from kaiwu.probes import MetricsView, ReadyView
from knowledge.api import DocumentView, KnowledgeView
from knowledge.crawling.api import AcceptView, CrawlsView, CrawlView, MapView
from mcp import urls as mcp_urls
from papers.api import urls as papers_urls
from search.api.views import SearchView, VerifyView

urlpatterns = [
    path("v1/search", SearchView.as_view()),
    path("v1/verify", VerifyView.as_view()),
    path("v1/extract", ExtractView.as_view()),
    path("v1/map", MapView.as_view()),
    path("v1/crawl", CrawlsView.as_view()),
    path("v1/crawl/<str:id>", CrawlView.as_view()),
    path("v1/crawl/<str:id>/accept", AcceptView.as_view()),
    path("v1/knowledge", KnowledgeView.as_view()),
    path("v1/knowledge/<str:id>", DocumentView.as_view()),
    path("v1/credits", CreditsView.as_view()),
    path("v1/usage", UsageView.as_view()),
    *papers_urls.urlpatterns,
    *mcp_urls.urlpatterns,
    *compat_urls.urlpatterns,
    path("api/stats", StatsView.as_view()),
    path("api/health", HealthView.as_view()),
    path("api/ready", ReadyView.as_view()),
    path("api/metrics", MetricsView.as_view()),
    path("openapi.json", OpenApiView.as_view()),
    path("api/openapi.json", OpenApiRedirectView.as_view()),
    path(".well-known/openapi.json", OpenApiRedirectView.as_view()),
    path("llms.txt", LlmsTxtView.as_view()),
    path("llms-full.txt", LlmsFullTxtView.as_view()),
    re_path("", NotFoundView.as_view()),
]
