"""Using `/v1/knowledge` as a caller does."""

import json
from io import BytesIO

from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

PATH = "/v1/knowledge"


def add(customer, *documents, **fields):
    reply = customer.post(PATH, json={"documents": documents, **fields})
    assert reply.status_code == 200, reply.text
    return reply.json()["results"]


def upload(customer, *files, **options):
    return customer.post(PATH, files=[(f"file{n}", file) for n, file in enumerate(files)], **options)


def uploaded(customer, *files, **fields):
    reply = upload(customer, *files, data=fields)
    assert reply.status_code == 200, reply.text
    return reply.json()["results"]


def statuses(results):
    return [result.get("error_code", result["status"]) for result in results]


def contents(customer):
    listed = customer.get(PATH, params={"limit": 200}).json()["documents"]
    return sorted(customer.get(f"{PATH}/{entry['id']}").json()["content"] for entry in listed)


def lines(*rows):
    return "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)


def partly_scanned():
    canvas = Canvas(out := BytesIO(), invariant=True)
    canvas.drawString(72, 500, "This typed page says when the ferries ran.")
    canvas.showPage()
    canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 595, 842)
    canvas.save()
    return out.getvalue()
