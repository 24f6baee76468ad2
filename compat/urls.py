from django.urls import path

from compat import openwebui, searchpipe, searxng, tavily, tavily_sites, trawlia

urlpatterns = [
    path("compat/searchpipe/search", searchpipe.SearchView.as_view()),
    path("compat/searchpipe/v1/search", searchpipe.SearchView.as_view()),
    path("compat/trawlia/v1/search", trawlia.SearchView.as_view()),
    path("compat/trawlia/v1/extract", trawlia.ExtractView.as_view()),
    path("compat/trawlia/health", trawlia.HealthView.as_view()),
    path("compat/tavily/search", tavily.SearchView.as_view()),
    path("compat/tavily/extract", tavily.ExtractView.as_view()),
    path("compat/tavily/map", tavily_sites.MapView.as_view()),
    path("compat/tavily/crawl", tavily_sites.CrawlView.as_view()),
    path("compat/tavily/usage", tavily.UsageView.as_view()),
    path("compat/openwebui/search", openwebui.SearchView.as_view()),
    path("compat/openwebui/load", openwebui.LoadView.as_view()),
    path("compat/searxng/search", searxng.SearchView.as_view()),
    path("compat/searxng/config", searxng.ConfigView.as_view()),
    path("compat/searxng/<key>/search", searxng.SearchView.as_view()),
    path("compat/searxng/<key>/config", searxng.ConfigView.as_view()),
    # Dify calls the base URL itself. The prefix tells a key from a mistyped path.
    path("compat/searxng", searxng.SearchView.as_view()),
    path("compat/searxng/kw_<rest>", searxng.SearchView.as_view()),
]
