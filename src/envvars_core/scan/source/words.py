"""Search bytes for whole words. `*Part*` stands for every identifier that holds `Part`."""

import re
from collections.abc import Iterator
from functools import lru_cache

# These search with vector instructions, about ten times as fast as `bytes.find`.
from stringzilla import contains, find

from envvars_core.scan import limits

_WORD_BYTES = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
_WORDS_ONLY = bytes(byte if byte in _WORD_BYTES or byte > 127 else 32 for byte in range(256))
_REST_OF_WORD = re.compile(rb"\w*")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def split_words(data: bytes) -> list[bytes]:
    return data.translate(_WORDS_ONLY).split()


def vocabulary(data: bytes) -> bytes:
    """Each word once. A search for plain words finds the same in this as in the whole."""
    return b" ".join(set(split_words(data)))


@lru_cache(maxsize=64)
def are_plain(words: tuple[str, ...]) -> bool:
    """Whether none of them has punctuation in it."""
    return not any(b" " in encode(word.strip("*")).translate(_WORDS_ONLY) for word in words)


def occurrences(data: bytes, word: bytes) -> Iterator[int]:
    at = find(data, word) if word else -1
    while at >= 0:
        end = at + len(word)
        if (not at or data[at - 1] not in _WORD_BYTES) and (end == len(data) or data[end] not in _WORD_BYTES):
            yield at
        at = find(data, word, end)


def has_word(data: bytes, word: bytes) -> bool:
    return next(occurrences(data, word), None) is not None


def words_in(data: bytes, words: tuple[str, ...]) -> list[str]:
    """Those of some words that the bytes hold."""
    if len(words) > limits.SEPARATE_SEARCHES:
        present = set(split_words(data))
        candidates = [word for word, part in _with_bytes(words) if word.startswith("*") or part in present]
    else:
        candidates = [word for word, part in _with_bytes(words) if contains(data, part)]
    if not candidates:
        return []
    return list(dict.fromkeys(match for word in candidates for match in _matches(data, word)))


@lru_cache(maxsize=64)
def _with_bytes(words: tuple[str, ...]) -> list[tuple[str, bytes]]:
    """Each word, with the bytes that every match of it holds."""
    return [(word, encode(word.strip("*"))) for word in words]


def _matches(data: bytes, word: str) -> list[str]:
    part, identifiers, end = encode(word.strip("*")), set(), 0
    if not part or not word.startswith("*"):
        return [word] if has_word(data, encode(word)) else []
    while (start := find(data, part, end)) >= 0:
        rest = _REST_OF_WORD.match(data, start + len(part))
        end = rest.end() if rest else len(data)
        while start and data[start - 1] in _WORD_BYTES:
            start -= 1
        identifiers.add(data[start:end].decode("utf-8", "replace"))
    return sorted(identifiers)
