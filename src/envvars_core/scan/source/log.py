"""All that a scan learns from the files, as questions and answers.

After an edit the same questions are put to the changed files. If every answer stands, so does the
result. If not, the answers about the other files spare the next scan from reading them.
"""

from collections.abc import Callable

from msgspec import Struct

from envvars_core.scan.source import loading, prescan
from envvars_core.scan.source.words import encode, split_words, words_in
from envvars_core.util.store import digest


def _joined(items: set[bytes]) -> bytes:
    return b" ".join(sorted(items))


def words_held(data: bytes, words: str) -> bytes:
    return encode(" ".join(words_in(data, tuple(words.split()))))


def if_naming(statements: bytes, words: str) -> bytes:
    """Import statements if any of them holds one of some words, else nothing."""
    return b"" if set(encode(words).split()).isdisjoint(split_words(statements)) else statements


def attributes(data: bytes, module: str, statements: bytes) -> bytes:
    return _joined(prescan.attributes_of(data, encode(module), statements))


#: What can be asked of a file's bytes. A question is one of these names, a space, and its argument.
_QUESTIONS: dict[str, Callable[[bytes, str], bytes]] = {
    "digest": lambda data, _: digest(data),
    "imports": lambda data, _: prescan.import_statements(data),
    "naming": lambda data, words: if_naming(prescan.import_statements(data), words),
    "real-imports": lambda data, when: loading.real_imports(data, at_import=when == "at-import"),
    "dynamic-imports": lambda data, _: loading.dynamic_imports(data),
    "path-words": lambda data, _: loading.path_words(data),
    "words": words_held,
    "users": lambda data, word: _joined(prescan.users(data, encode(word))),
    "attributes": lambda data, module: attributes(data, module, prescan.import_statements(data)),
    "through": lambda data, package: _joined(prescan.reached_through(data, encode(package))),
}


def answer(question: str, data: bytes) -> bytes:
    name, _, argument = question.partition(" ")
    return _QUESTIONS[name](data, argument)


def import_keys(statements: bytes) -> bytes:
    return _joined(prescan.import_keys(statements))


class Search(Struct, frozen=True, array_like=True):
    """A search for whole words in all searched files of a linkage whose paths start with `under`."""

    linkage: str
    words: tuple[str, ...]
    under: str = ""


class Log(Struct, array_like=True):
    """What one stage of a scan has asked."""

    #: By question, then by path.
    answers: dict[str, dict[str, bytes]] = {}
    #: Each search, with the words that it found in each file.
    searches: dict[Search, dict[str, list[str]]] = {}
    #: The index of imports: by linkage, the keys of each searched file, and the keys that were looked up.
    import_keys: dict[str, dict[str, bytes]] = {}
    asked_keys: set[bytes] = set()

    def extend(self, other: "Log") -> None:
        """Add what was asked of the same files elsewhere."""
        for question, answers in other.answers.items():
            self.answers.setdefault(question, {}).update(answers)
        for linkage, keys in other.import_keys.items():
            self.import_keys.setdefault(linkage, {}).update(keys)
        self.searches |= other.searches
        self.asked_keys |= other.asked_keys

    def update(self, path: str, linkage: str | None, read: Callable[[], bytes]) -> bool:
        """Take in a changed file, and say whether it gives the same answers as before.

        `linkage` is None unless the file is searched.
        """
        for question, answers in self.answers.items():
            if path in answers and answer(question, read()) != answers[path]:
                return False
        for search, hits in self.searches.items():
            applies = search.linkage == linkage and path.startswith(search.under)
            if hits.get(path, []) != (words_in(read(), search.words) if applies else []):
                return False
        for indexed, keys in self.import_keys.items():
            now = import_keys(prescan.import_statements(read())) if indexed == linkage else b""
            if self.asked_keys & (set(now.split()) ^ set(keys.get(path, b"").split())):
                return False
            if indexed == linkage:
                keys[path] = now
            else:
                keys.pop(path, None)
        return True
