"""The project's files, and what can be asked of them. Every question is logged for the cache."""

import os
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from envvars_core.model.results import Problem
from envvars_core.scan import limits
from envvars_core.scan.source.log import Log, Search, answer, attributes, if_naming, import_keys
from envvars_core.scan.source.text import decode, read_source
from envvars_core.scan.source.words import are_plain, encode, vocabulary, words_in

#: Gives an answer from what is known of a file already.
_Shortcut = Callable[[], bytes]


@dataclass
class Earlier:
    """What an earlier scan logged, and the files for which that is out of date or missing."""

    logs: Sequence[Log] = ()
    changed: Collection[str] = ()
    #: The linkage of each file that it searched.
    searched: Mapping[str, str] = field(default_factory=dict)


class Sources:
    """Reads a file only if a question needs it, and once as far as memory allows."""

    def __init__(self, root: Path, paths: Collection[str], earlier: Earlier | None = None) -> None:
        self.root = root
        #: The source files and manifests.
        self.paths = paths
        self.problems: dict[str, Problem] = {}
        #: Files that are searched, by linkage. Those of other phases are not.
        self.searched: dict[str, list[str]] = {}
        #: One log for each stage so far.
        self.logs = [Log()]
        self._earlier = earlier or Earlier()
        self._importers: dict[str, dict[bytes, list[str]]] = {}
        self._data: OrderedDict[str, bytes] = OrderedDict()
        self._kept = 0
        #: The words of the files that no longer fit in memory, and are read often.
        self._vocabulary: dict[str, bytes] = {}
        self._times_read: Counter[str] = Counter()
        self._statements = cache(partial(self._answer, "imports"))

    def next_stage(self) -> None:
        self.logs.append(Log())

    @contextmanager
    def logging_to(self, log: Log) -> Iterator[None]:
        """Keep some questions apart from those of the present stage."""
        self.logs.append(log)
        try:
            yield
        finally:
            self.logs.pop()

    # Whole files. Any change to one of these counts.

    def peek(self, path: str) -> bytes:
        self._ask("digest", path)
        return self._read(path)

    def text(self, path: str) -> str:
        return decode(self.peek(path))

    @property
    def opened(self) -> dict[str, bytes]:
        """The digests of the files that were used whole."""
        return {path: known for log in self.logs for path, known in log.answers.get("digest", {}).items()}

    # Questions about one file

    def holds(self, path: str, word: str) -> bool:
        return bool(self._ask(f"words {word}", path))

    def held_words(self, path: str, words: Iterable[str]) -> list[str]:
        return self._ask_for_words(f"words {' '.join(words)}", path)

    def imports(self, path: str) -> bytes:
        """A Python file's import statements."""
        return self._ask("imports", path, partial(self._statements, path))

    def real_imports(self, path: str, *, at_import: bool) -> bytes:
        """The same without what only stands in strings and comments. That is slower to find."""
        return self._ask("real-imports at-import" if at_import else "real-imports", path)

    def dynamic_imports(self, path: str) -> list[str]:
        return self._ask_for_words("dynamic-imports", path)

    def path_words(self, path: str) -> list[str]:
        """The words with which a Python file edits `sys.path`."""
        return self._ask_for_words("path-words", path)

    def imports_naming(self, path: str, words: str) -> bytes:
        """Its imports if they hold one of some words, else nothing. Most edits do not change that."""
        return self._ask(f"naming {words}", path, lambda: if_naming(self._statements(path), words))

    def users(self, path: str, word: str) -> list[str]:
        """What uses a word in a Python file."""
        return self._ask_for_words(f"users {word}", path)

    def attributes(self, path: str, module: str) -> list[str]:
        """The names that a Python file reads from a module."""
        return self._ask_for_words(
            f"attributes {module}", path, lambda: attributes(self._read(path), module, self._statements(path))
        )

    def reached_through(self, path: str, package: str) -> list[str]:
        """The words that follow a package's name in a Python file."""
        return self._ask_for_words(f"through {package}", path)

    # Questions about all searched files

    def search(self, linkage: str, words: Iterable[str], under: str = "") -> dict[str, list[str]]:
        """The files that hold any of the words, sorted, each with the words it holds."""
        search = Search(linkage, tuple(sorted(words)), under)
        # The first stage searches no files, and the later logs that are open belong to one part.
        known = next((log.searches[search] for log in self.logs[1:] if search in log.searches), None)
        return dict(self._run(search)) if known is None else known

    def stream(
        self, linkage: str, words: Iterable[str], *, with_imports: bool
    ) -> Iterator[tuple[str, list[str]]]:
        """Like `search`, but each file comes as soon as it is found.

        `with_imports` indexes imports on the way, so that a huge project need not be read twice.
        """
        return self._run(Search(linkage, tuple(sorted(words))), with_imports=with_imports)

    def importing(self, linkage: str, key: str) -> list[str]:
        """The files whose imports have one of the keys that `prescan.import_keys` describes."""
        if linkage not in self._importers:
            index = self._importers[linkage] = defaultdict(list)
            self.logs[-1].import_keys.setdefault(linkage, {})
            for path in self.searched.get(linkage, []):
                for word in self._import_keys(linkage, path).split():
                    index[word].append(path)
        self.logs[-1].asked_keys.add(encode(key))
        return self._importers[linkage].get(encode(key), [])

    def _run(self, search: Search, *, with_imports: bool = False) -> Iterator[tuple[str, list[str]]]:
        hits = self.logs[-1].searches[search] = {}
        earlier = self._earlier
        known = next((log.searches[search] for log in earlier.logs if search in log.searches), None)
        for path in self.searched.get(search.linkage, []):
            if not path.startswith(search.under):
                continue
            if known is not None and path in earlier.searched and path not in earlier.changed:
                words = known.get(path)
            else:
                words = words_in(self._searchable(path, search.words), search.words)
                if with_imports:
                    self._import_keys(search.linkage, path)
            if words:
                hits[path] = words
                yield path, words

    def _searchable(self, path: str, words: tuple[str, ...]) -> bytes:
        """Bytes in which a search for some words finds what it does in the file."""
        if path in self._vocabulary and are_plain(words):
            return self._vocabulary[path]
        return self._read(path)

    def _import_keys(self, linkage: str, path: str) -> bytes:
        keys = self.logs[-1].import_keys.setdefault(linkage, {})
        if path not in keys:
            indexes = (log.import_keys.get(linkage, {}) for log in self._valid_logs(path))
            known = next((index[path] for index in indexes if path in index), None)
            keys[path] = import_keys(self._statements(path)) if known is None else known
        return keys[path]

    def _ask_for_words(self, question: str, path: str, shortcut: _Shortcut | None = None) -> list[str]:
        words = self._ask(question, path, shortcut)
        return words.decode("utf-8", "replace").split(" ") if words else []

    def _ask(self, question: str, path: str, shortcut: _Shortcut | None = None) -> bytes:
        answers = self.logs[-1].answers.setdefault(question, {})
        if path not in answers:
            answers[path] = self._answer(question, path, shortcut)
        return answers[path]

    def _answer(self, question: str, path: str, shortcut: _Shortcut | None = None) -> bytes:
        for log in self._valid_logs(path):
            if path in log.answers.get(question, ()):
                return log.answers[question][path]
        return shortcut() if shortcut else answer(question, self._read(path))

    def _valid_logs(self, path: str) -> Sequence[Log]:
        return self.logs if path in self._earlier.changed else [*self.logs, *self._earlier.logs]

    def _read(self, path: str) -> bytes:
        data = self._data.get(path)
        if data is None:
            try:
                data = read_source(os.path.join(self.root, path))
            except OSError as error:
                self.problems[path] = Problem(path=path, line=1, message=f"cannot be read: {error.strerror}")
                data = b""
            self._data[path] = data
            self._times_read[path] += 1
            self._kept += len(data)
            while self._kept > limits.KEPT_BYTES:
                self._forget_oldest()
        return data

    def _forget_oldest(self) -> None:
        path, data = self._data.popitem(last=False)
        self._kept -= len(data)
        if path not in self._vocabulary and self._times_read[path] >= limits.READS_WORTH_A_VOCABULARY:
            self._vocabulary[path] = vocabulary(data)
