"""Fills the one corpus that a test run has, and calls the papers API."""

import json

from django.apps import apps

from indexing.changes import catch_up, rebuild
from papers import models
from papers.entities.deriving import derive
from papers.importing import Importer
from papers.indexing.shelf import PaperShelf
from papers.records import Collection, FullText, Origin, Record
from papers.store.saving import save

SHELVES = [PaperShelf(collection) for collection in Collection]


def empty_corpus():
    stocked = PaperShelf.every()
    for model in apps.get_app_config("papers").get_models():
        if model is not models.Numbering:
            model.objects.all().delete()
    for shelf in stocked:
        rebuild(shelf, lambda _count: None)


def add(*records):
    new = save(records)
    assert derive(60)
    assert catch_up(SHELVES, 60)
    return new


def import_files(*paths):
    """Returns the counts, and what was said of bad records."""
    problems = []
    importer = Importer(problems.append, lambda _bytes: None)
    for path in paths:
        importer.file(path)
    importer.settle()
    assert catch_up(SHELVES, 300)
    importer.finish()
    return importer.counts, problems


def paper(title, *ids, year=None, authors=(), cites=(), text=None, origin=Origin.RIS, updated="", **values):
    known = {"publication_published_year": year, "author": [{"name": name} for name in authors]}
    values = {"title": title, **{name: value for name, value in known.items() if value}, **values}
    values |= {scheme: value for scheme, value in (each.split(":") for each in ids) if scheme == "doi"}
    full_text = FullText(text, "web") if isinstance(text, str) else text
    return Record(origin, values, ids, tuple(cites), updated=updated, full_text=full_text)


def write_works(path, works):
    """OpenAlex's JSON Lines, from (number, title) pairs."""
    lines = ({"id": f"https://openalex.org/W{n}", "title": title, "authorships": []} for n, title in works)
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return path


def write_ris(path, *records):
    """Each record is a dictionary of RIS tags."""
    lines = (
        f"{tag}  - {value}\n" for tags in records for tag, value in {"TY": "JOUR", **tags, "ER": ""}.items()
    )
    path.write_text("".join(lines))
    return path


def where(field, operator, value):
    return {"field": field, "operator": f"FILTER_OP_{operator}", "value": value}


class Scholar:
    def __init__(self, client):
        self.client = client

    def post(self, endpoint, status=200, **body):
        reply = self.client.post(f"/v1/papers/{endpoint}", json=body)
        assert reply.status_code == status, reply.text
        return reply.json()

    def get(self, endpoint, status=200, **query):
        reply = self.client.get(f"/v1/papers/{endpoint}", params=query)
        assert reply.status_code == status, reply.text
        return reply.json()

    def meta(self, **body):
        return self.post("meta-search", **body)

    def titles(self, **body):
        return [each["title"] for each in self.meta(**body)["results"]]

    def everything(self, **body):
        """Every page, by cursor."""
        reply = self.meta(**(body := {"page_size": 50, **body}))
        found = reply["results"]
        while cursor := reply["next_cursor"]:
            found += (reply := self.meta(**body, cursor=cursor))["results"]
        return found

    def hits(self, query, **body):
        return self.post("agentic-search", query=query, **body)["hits"]

    def related(self, unique_id, relation, **body):
        return self.post("meta-paper-relations", unique_id=unique_id, relation=relation, **body)
