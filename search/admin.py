from django.contrib import admin

from search.models import BlockedTerm


@admin.register(BlockedTerm)
class BlockedTermAdmin(admin.ModelAdmin[BlockedTerm]):
    list_display = ["term", "in_queries", "in_replies"]
    search_fields = ["term"]
