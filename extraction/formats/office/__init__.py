"""This package reads Word, Excel, PowerPoint, OpenDocument, RTF and EPUB files.

The anydoc library parses them. Each module here mends one format where anydoc would lose or change its meaning,
mostly by editing the file first.
"""

from collections.abc import Callable

from extraction.document import Document, Unreadable
from extraction.formats.office import doc, docx, epub, odf, ppt, pptx, rtf, xls, xlsx
from extraction.formats.office.compound import SIGNATURE, CompoundFile
from extraction.formats.unzipping import office_kind, opened

_PACKAGES: dict[str, Callable[[bytes], Document]] = {
    "docx": docx.read_docx,
    "xlsx": xlsx.read_xlsx,
    "pptx": pptx.read_pptx,
    "odf": odf.read_odf,
    "epub": epub.read_epub,
}


def read_office(body: bytes) -> Document:
    """The content decides which kind it is, since a .doc is often RTF or a renamed .docx."""
    if body.startswith(SIGNATURE):
        return _read_compound(CompoundFile(body))
    if body.lstrip().startswith(b"{\\rtf"):
        return rtf.read_rtf(body.lstrip())
    if kind := office_kind(opened(body).namelist()):
        return _PACKAGES[kind](body)
    raise Unreadable("damaged_file")


def read_word(body: bytes) -> Document:
    try:
        return read_office(body)
    except Unreadable as reason:
        raise Unreadable("not_word") if reason.code == "damaged_file" else reason from None


def _read_compound(file: CompoundFile) -> Document:
    if file.has("EncryptedPackage"):
        raise Unreadable("locked_file")
    if file.has("WordDocument"):
        return doc.read_doc(file)
    if file.has("PowerPoint Document"):
        return ppt.read_ppt(file)
    return xls.read_xls(file)
