"""This module turns bytes into text, for pages, files and papers alike."""

import re
from codecs import getincrementaldecoder
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, NamedTuple

from w3lib import encoding as web

from extraction.document import NO_ADDRESS, Omission, Unreadable
from extraction.formats.table import HTML, format_of_type

BLOCK_BYTES = 64 * 1024
_SAMPLE_BYTES = 50_000  # Chosen by judgement: chardet is sure long before this.
# On Chinese of eight characters or more, chardet's right answers led by more than this. Its answers for damaged
# files had half of it at most.
_CONVINCING_LEAD = 0.02
_DOUBTS_NAMED = 10  # Characters, which is enough to search the text for.
_CHINESE = {"big5hkscs", "gb18030"}
# Words in these alphabets are whole runs of bytes beyond ASCII. chardet guesses them for a lone "×" or "à".
_NEVER_SPARSE = {"utf-8", "koi8-r", "koi8-u", "cp874", "cp1251", "cp1253", "cp1255", "cp1256"}


class Decoded(NamedTuple):
    encoding: str
    text: str

    @property
    def doubts(self) -> tuple[Omission, ...]:
        """Hong Kong's characters have the codes that Big5 leaves to its users, and nothing says which was meant."""
        if self.encoding != "big5hkscs":
            return ()
        added = [each for each in dict.fromkeys(self.text) if not each.encode("cp950", "ignore")]
        return (Omission("user_defined", {"characters": " ".join(added[:_DOUBTS_NAMED])}),) if added else ()


def decode(body: bytes, content_type: str, url: str) -> Decoded:
    """Decode a page as a browser would, and a file exactly: its owner can mend it, so bad bytes are an error."""
    # w3lib's scanner panics if the bytes end just after `<meta`, as a page that was cut short may.
    scannable = body + b" " if body[-5:].lower() == b"<meta" else body
    if url != NO_ADDRESS:
        return Decoded(*web.html_to_unicode(content_type, scannable, url=url))
    declared = web.html_body_declared_encoding(scannable) if format_of_type(content_type) is HTML else None
    blocks = (body[start : start + BLOCK_BYTES] for start in range(0, len(body), BLOCK_BYTES))
    encoding = encoding_of(blocks, declared or web.http_content_type_encoding(content_type))
    try:
        return Decoded(encoding, body.decode(encoding).removeprefix("\ufeff"))
    except UnicodeDecodeError:
        raise Unreadable("wrong_encoding", encoding=encoding) from None


def bounded_lines(text: IO[str], limit: int) -> Iterator[str]:
    """A line that is too long is cut just past the limit, and the rest of it is never held in memory."""
    while line := (rest := text.readline(limit + 1)):
        while rest and not rest.endswith("\n"):
            rest = text.readline(BLOCK_BYTES)
        yield line


def encoding_of(blocks: Iterator[bytes], named: str | None = None) -> str:
    """Return the codec that `decode` would use for a file. A file too large to hold is streamed with it.

    `named` is the owner's word for it, and stands unless the bytes plainly say otherwise. It defaults to UTF-8, so
    that a file whose encoding cannot be told fails to decode and does not give mojibake.
    """
    expected = (named and web.resolve_encoding(named)) or "utf-8"
    marked, _mark = web.read_bom(first := next(blocks, b""))
    if marked or expected.startswith("utf-16") or not (sample := _words_beyond_ascii(chain([first], blocks))):
        return marked or expected
    if _is_mostly_utf8(sample):
        return "utf-8"
    encoding = _detected(sample, expected)
    if encoding in _NEVER_SPARSE and expected == "utf-8" and _is_sparse(sample):
        return "cp1252"  # A few dashes and accents are too little for chardet.
    # Windows writes its own Big5, which has the euro sign and other punctuation but no Hong Kong characters.
    is_from_windows = "\ufffd" not in getincrementaldecoder("cp950")("replace").decode(sample)
    return "cp950" if encoding == "big5hkscs" and is_from_windows else encoding


def _words_beyond_ascii(blocks: Iterable[bytes]) -> bytes:
    """English around a few Chinese names would outvote them, and a quoted `<meta charset>` would be obeyed."""
    sample = cut_word = b""
    for block in chain(blocks, [b" "]):
        if cut_word or not block.isascii():
            words = (cut_word + block).split()
            last = b"" if block[-1:].isspace() else words.pop()
            cut_word = b"" if last.isascii() else last
            sample += b"".join(word + b" " for word in words if not word.isascii())
        if len(sample) + len(cut_word) >= _SAMPLE_BYTES:
            break
    return (sample + cut_word)[:_SAMPLE_BYTES]


def _is_mostly_utf8(sample: bytes) -> bool:
    """A few bad bytes must not turn a UTF-8 file into something else."""
    text = sample.decode("utf-8", "ignore")
    valid = len(text.encode())
    return valid - len(text) > 4 * (len(sample) - valid)


def _is_sparse(sample: bytes) -> bool:
    """Western text's bytes beyond ASCII mostly stand alone, and make no character of UTF-8."""
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    return max(runs) <= 2 and 2 * runs.count(1) >= len(runs) and sample.decode("utf-8", "ignore").isascii()


def _detected(sample: bytes, expected: str) -> str:
    import chardet  # Few processes ever need it.

    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
    )
    confidence = {guess["encoding"]: guess["confidence"] for guess in guesses if guess["encoding"]}
    # Western encodings are too alike for a guess to overrule the owner.
    rivals = confidence if expected == "utf-8" else confidence.keys() & _CHINESE
    best = max(rivals, key=confidence.__getitem__, default=expected)
    return best if confidence.get(best, 0) - confidence.get(expected, 0) > _CONVINCING_LEAD else expected
