"""The search for words in bytes."""

import random
import re

import pytest

from envvars_core.scan.source.words import occurrences, words_in


@pytest.mark.parametrize(
    ("word", "found"),
    [("*env*", ["getenv", "my_env_2"]), ("env", []), ("getenv", ["getenv"]), ("**", ["**"]), ("", [])],
)
def test_words_and_patterns(word, found):
    assert words_in(b"getenv(my_env_2) ** 2", (word,)) == found


def test_search_agrees_with_a_regular_expression():
    """The vector search takes another path for each length of word and of text."""
    draw = random.Random(0)
    for _ in range(2000):
        word = bytes(draw.choices(b"ab_", k=draw.choice([1, 2, 3, 4, 5, 9, 33, 70])))
        data = b"".join(
            draw.choices([word, word[:-1], b" ", b" ", b"a", b"\0", b"\xff"], k=draw.randrange(40))
        )
        expected = [match.start() for match in re.finditer(rb"\b%b\b" % word, data)]
        assert list(occurrences(data, word)) == expected
        assert words_in(data, (word.decode(),)) == [word.decode()] * bool(expected)
