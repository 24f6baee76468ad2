"""Which encoding a file's bytes are in."""

import re
from codecs import getincrementaldecoder
from functools import partial
from typing import IO

from w3lib.encoding import read_bom, resolve_encoding

_SAMPLE_BYTES = 50_000
_BLOCK_BYTES = 1_000_000
# On Chinese of eight characters or more, chardet's right answers led by more than this. Its answers for damaged
# files had half of it at most.
_CONVINCING_LEAD = 0.02
_CHINESE = {"big5hkscs", "gb18030"}
# Words in these alphabets are whole runs of bytes beyond ASCII. chardet guesses them for a lone "×" or "à".
_NEVER_SPARSE = {"utf-8", "koi8-r", "koi8-u", "cp874", "cp1251", "cp1253", "cp1255", "cp1256"}


def scannable(body: bytes) -> bytes:
    """w3lib's scanner panics if the bytes end just after `<meta`, as a page that was cut short may."""
    return body + b" " if body[-5:].lower() == b"<meta" else body


def encoding_of(stream: IO[bytes], named: str | None = None) -> str:
    """Return the codec of a text file, which is read from its start and left anywhere.

    `named` is the owner's word for it, and stands unless the bytes plainly say otherwise. It defaults to UTF-8, so
    that a file whose encoding cannot be told fails to decode and does not give mojibake.
    """
    expected = (named and resolve_encoding(named)) or "utf-8"
    marked, _mark = read_bom(stream.read(4))
    stream.seek(0)
    if marked or expected.startswith("utf-16") or not (sample := _words_beyond_ascii(stream)):
        return marked or expected
    if _is_mostly_utf8(sample):
        return "utf-8"
    encoding = _detected(sample, expected)
    if encoding in _NEVER_SPARSE and expected == "utf-8" and _is_sparse(sample):
        return "cp1252"  # A few dashes and accents are too little for chardet.
    # Windows writes its own Big5, which has the euro sign and other punctuation but no Hong Kong characters.
    is_from_windows = "\ufffd" not in getincrementaldecoder("cp950")("replace").decode(sample)
    return "cp950" if encoding == "big5hkscs" and is_from_windows else encoding


def _words_beyond_ascii(stream: IO[bytes]) -> bytes:
    """English around a few Chinese names would outvote them, and a quoted `<meta charset>` would be obeyed."""
    sample = b""
    for block in iter(partial(stream.read, _BLOCK_BYTES), b""):
        if not block.isascii():
            words = (block + stream.readline(_BLOCK_BYTES)).split()
            sample += b"".join(word + b" " for word in words if not word.isascii())
        if len(sample) >= _SAMPLE_BYTES:
            break
    return sample[:_SAMPLE_BYTES]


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
