"""What has been made of pieces of source, by their digests. An answer is never out of date, only unused."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from envvars_core.scan import limits
from envvars_core.util.store import digest


def key_for(language: str, kind: str, source: str) -> bytes:
    return f"{language} {kind} ".encode() + digest(source.encode())


@dataclass
class Usage:
    """What one process has done with the answers."""

    keys: set[bytes] = field(default_factory=set)
    new: dict[bytes, bytes] = field(default_factory=dict)


class Answers:
    """Those that earlier scans have stored, and those of this one."""

    def __init__(self, stored: dict[bytes, bytes] | None = None) -> None:
        """`stored` is None if the cache is not used."""
        self.are_stored = stored is not None
        self._all = stored or {}
        self.usage = Usage()

    def get(self, key: bytes) -> bytes | None:
        """Asking counts as using, since the next scan will ask the same."""
        self.usage.keys.add(key)
        return self._all.get(key)

    def put(self, key: bytes, answer: bytes) -> None:
        self._all[key] = self.usage.new[key] = answer

    def keep_all_of(self, languages: Iterable[str]) -> None:
        """Count as used the answers for languages that this scan had no need to look at."""
        prefixes = tuple(f"{language} ".encode() for language in languages)
        self.usage.keys.update(key for key in self._all if key.startswith(prefixes))

    def take_in(self, usage: Usage) -> None:
        """Add what a fork has done."""
        self._all |= usage.new
        self.usage.new |= usage.new
        self.usage.keys |= usage.keys

    @property
    def used(self) -> dict[bytes, bytes]:
        return {key: answer for key in self.usage.keys if (answer := self._all.get(key))}

    @property
    def are_worth_storing(self) -> bool:
        """Making a few answers again takes less time than writing them all."""
        new, total = (sum(map(len, answers.values())) for answers in (self.usage.new, self._all))
        return new > total * limits.UNSTORED_SHARE
