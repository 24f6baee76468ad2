from django.urls import path

from mcp.api import McpView

urlpatterns = [path("mcp", McpView.as_view())]
