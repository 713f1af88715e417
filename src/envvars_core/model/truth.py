"""The words with which people switch a setting on or off, in lower case."""

TRUE_WORDS = frozenset({"1", "true", "t", "yes", "y", "on", "enable", "enabled"})
FALSE_WORDS = frozenset({"0", "false", "f", "no", "n", "off", "disable", "disabled"})
TRUTH_WORDS = TRUE_WORDS | FALSE_WORDS
#: Beside other words for off, these mean off too. Alone, they are one mode of several.
NO_VALUE_WORDS = frozenset({"none", "null"})
