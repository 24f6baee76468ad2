from django.contrib import admin

from core.models import GlossaryEntry


@admin.register(GlossaryEntry)
class GlossaryEntryAdmin(admin.ModelAdmin[GlossaryEntry]):
    list_display = ["__str__", "taiwan", "hong_kong", "mainland"]
    search_fields = ["taiwan", "hong_kong", "mainland"]
