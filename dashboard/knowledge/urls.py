from django.urls import path, re_path

from dashboard.knowledge import adding, crawls, documents, namesakes, scans

urlpatterns = [
    re_path(r"^dashboard/knowledge/?$", documents.browse, name="knowledge"),
    path("dashboard/knowledge/search", documents.search, name="search_knowledge"),
    path("dashboard/knowledge/upload", adding.upload, name="upload_files"),
    path("dashboard/knowledge/pages", adding.pages, name="add_pages"),
    path("dashboard/knowledge/text", adding.text, name="add_text"),
    path("dashboard/knowledge/namesakes", namesakes.replace, name="replace_namesakes"),
    path("dashboard/knowledge/crawl", crawls.start, name="start_crawl"),
    path("dashboard/knowledge/crawls", crawls.browse, name="crawls"),
    path("dashboard/knowledge/crawls/<slug:uid>", crawls.watch, name="crawl"),
    path("dashboard/knowledge/crawls/<slug:uid>/cancel", crawls.cancel, name="cancel_crawl"),
    path("dashboard/knowledge/crawls/<slug:uid>/accept", crawls.accept, name="accept_site_change"),
    path("dashboard/knowledge/jobs/<slug:uid>/cancel", scans.cancel, name="cancel_scan"),
    path("dashboard/knowledge/documents/<slug:uid>", documents.read, name="document"),
    path("dashboard/knowledge/documents/<slug:uid>/delete", documents.delete, name="delete_document"),
]
