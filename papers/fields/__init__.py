from papers.fields.declaration import Field
from papers.fields.entities import AUTHORS, SOURCES
from papers.fields.works import PAPERS
from papers.records import Collection

FIELDS: dict[Collection, dict[str, Field]] = {
    collection: {field.name: field for field in fields}
    for collection, fields in zip(Collection, (PAPERS, AUTHORS, SOURCES), strict=True)
}
