"""Every threshold of the scanner. The bounds make each scan end, and are far above what real code needs."""

# Source files

#: Bytes in one source file.
FILE_SIZE = 16 * 1024 * 1024
#: Characters in one statement or function that is handed to a parser.
CHUNK_SIZE = 1024 * 1024
#: Characters in a file that is checked for syntax errors in the chunks that are not needed, too.
VALIDATED_SIZE = 32_000
#: Lines within which two parsers are taken to mean the same error.
SAME_ERROR_LINES = 20
#: Brackets inside brackets.
NESTING = 100
#: Operators, dots and calls in one unbroken chain.
CHAIN = 1000
#: Characters of source text in a message, and those that are read to get them.
EXCERPT, EXCERPT_SOURCE = 400, 3200
#: Lines of a block comment.
COMMENT_LINES = 60

# The resolver

#: Subclasses of subclasses, and the like, that are followed.
DEFINITIONS = 150
#: Calls between a lookup and the place that supplies its name.
WRAPPER_DEPTH = 24
#: Frames that one function has on a call chain.
FRAMES = 64
#: Calls of a function from inside itself.
RECURSIVE_CALLS = 3
#: Values that one expression may have, and how many of them count as one step.
VALUES, VALUES_PER_STEP = 2000, 4
#: Characters in a string that is being built.
STRING_LENGTH = 4096
#: Steps spent on one expression, those spent on the object of an attribute, and how deep they may nest.
STEPS, OWNER_STEPS, DEPTH = 50_000, 5000, 400
#: Python frames needed to walk whatever passes the limits above.
RECURSION = 20_000
#: Known letters and digits that make a name with a gap a family, and not unresolved.
FAMILY_LETTERS = 2
#: The commonest prefixes of a project's variables, by which texts are sought that may name further ones.
USUAL_PREFIXES = 3
#: Characters before such a text in which the function or attribute that takes it is looked for.
LEFTOVER_LEAD = 120
#: Entries before a read that may be the dict entry around it.
NEARBY_ENTRIES = 20

# Names that cannot be linked by type

#: Files that may hold a name for it to identify a method, or class constants, which each have a file.
RARE_ATTRIBUTE_FILES, CLASS_CONSTANT_FILES = 40, 160
#: A native member in more files than this is sought only in those that mention its type too.
COMMON_MEMBER_FILES = 60
#: Names that are followed to find a native value's type.
TYPE_ALIASES = 4

# The search for import-time code and build scripts

#: Calls between import-time code, or a build script, and a read that it causes.
CALL_DISTANCE = 12
#: A method's name alone says little, so it is traced into a module's importers only up to this many.
METHOD_IMPORTERS = 30
#: Import-time uses of one name that are tried in vain before the rest are taken to be alike.
VAIN_IMPORT_WALKS = 3
#: Functions of one chunk that count as wrappers.
WRAPPER_SCOPES = 50

# How many characters a look at unparsed text takes in

#: For the encoding, at the start of a file.
CODING_LINES = 1000
#: Before a word: on its line, for the dot of an attribute, for a native keyword, and for `class`.
LINE_LEAD, ATTRIBUTE_LEAD, KEYWORD_LEAD, CLASS_KEYWORD_LEAD = 500, 80, 40, 20
#: For a word, and for a function's signature.
WORD_LENGTH, SIGNATURE_LENGTH = 100, 4000

# Budgets and sizes of single steps

#: Nodes through which an option's default is traced.
DEFAULT_TRACE_NODES = 2000
#: Nested calls through which an option's default is traced.
DEFAULT_TRACE_CALLS = 5
#: Class names that are suggested for a wrong one.
SUGGESTED_CLASSES = 3
#: Characters in the longest type alias that is shown expanded.
SHOWN_ALIAS_LENGTH = 48
#: Type aliases that are expanded in one annotation.
TYPE_ALIAS_EXPANSIONS = 200
#: Functions of the project that are searched to learn whether a decorator makes a dataclass.
DATACLASS_DECORATOR_FUNCTIONS = 20
#: Nested functions of the project that are entered to find the field specifier that they return.
SPECIFIER_WRAPPER_DEPTH = 3
#: Characters that are shown of an option's type or default.
SHOWN_EXPRESSION_LENGTH = 400
#: Different defaults of one variable that each of its reads is tried with.
OFFERED_DEFAULTS = 4
#: A lookup with more names than this reads them in bulk.
BULK_NAMES = 3
#: Letters and digits that must be known of a name for it to be a family.
FAMILY_CHARACTERS = 2
#: How many calls deep a value is followed into the functions that it is passed to.
USAGE_CALL_DEPTH = 2
#: Steps spent on finding out what a call calls.
CALLEE_STEPS = 60
#: Characters before a lost call in C that are searched for a type, which would make it a declaration.
C_TYPE_WINDOW = 40
#: Characters at the end of a C parameter that are searched for its name.
C_PARAMETER_WINDOW = 300
#: Bytes before a name in C that are searched for signs of its definition.
C_DEFINITION_LEAD = 100
#: Bytes after a name in C that are searched for its parameters and body.
C_DEFINITION_TAIL = 2000
#: Characters at the top of a C file that are searched for the mark of generated code.
C_BANNER_WINDOW = 2000
#: Characters before a `{` that are searched for `namespace` or `class`.
C_CONTAINER_WINDOW = 2000
#: Characters before an `=` that decide whether it is an assignment.
C_ASSIGNMENT_WINDOW = 1000
#: Characters before a defined name that are searched for `Class::`.
C_QUALIFIER_WINDOW = 200
#: How many of a CMake function's `ARGV0`, `ARGV1`, ... are defined.
CMAKE_NUMBERED_ARGUMENTS = 4
#: Statements of one chunk that may be set aside before the whole chunk is given up.
CYTHON_REPAIRS = 40
#: Characters that are searched for the token before a `<` or `&`.
CYTHON_CAST_LOOKBEHIND = 200
#: Times that a native chunk's text may be parsed. It is parsed again for each macro around it.
REPARSE_PASSES = 40
#: Characters that may be parsed besides, so that a short chunk can nest more deeply.
REPARSE_ALLOWANCE = 10_000
#: A longer integer literal is an unknown value: the cache holds 64 bits.
INTEGER_LITERAL_CHARACTERS = 18
#: Characters from which on a function's inner functions become chunks of their own.
LONG_FUNCTION_CHARACTERS = 8000
#: An inner function becomes a chunk if it is longer than a long function divided by this.
INNER_FUNCTION_DIVISOR = 8
#: Digits in the index of a tuple, as in `pair.0`.
RUST_TUPLE_INDEX_DIGITS = 3
#: Methods at the end of a chain that are looked at to tell what it gives.
RUST_METHOD_CHAIN = 12
#: Characters before `mod name;` that are searched for its attributes.
RUST_MODULE_ATTRIBUTE_WINDOW = 300
#: Characters before a quote that may be its prefix: a raw string has up to 255 `#`.
RUST_STRING_PREFIX_WINDOW = 260
#: Levels of `<...>` that are removed from the head of an `impl`.
RUST_IMPL_GENERICS_DEPTH = 4
#: Wrappers, or constructors, through which the arguments of a click parameter are followed.
CLICK_WRAPPER_DEPTH = 8
#: Bases, or nested dicts, through which a pydantic configuration is followed.
PYDANTIC_CONFIG_DEPTH = 30
#: A `range` of more numbers is unknown, so that a long run of numbered variables is one family.
RANGE_LENGTH = 16
#: The largest bound of a `range` that is evaluated.
RANGE_BOUND = 2**31
#: Steps spent on one operand of a condition.
CONDITION_STEPS = 150
#: A condition that is reached on more paths than this is left undecided.
CONDITION_PATHS = 500
#: Arithmetic is done on operands up to this size, and with exponents and shifts up to this one.
LARGEST_OPERAND = 2**64
LARGEST_EXPONENT = 64
#: Characters in a format specification that is applied.
FORMAT_SPEC_LENGTH = 4
#: Digits that are read of the position in a field such as `{0}`.
FORMAT_POSITION_DIGITS = 6
#: A value keeps at most this many separate path conditions; more if they differ in loop items.
PATHS_PER_VALUE = 4
LOOP_PATHS_PER_VALUE = 100
#: Expressions, and type aliases, that are followed to find one type.
DECLARED_TYPE_DEPTH = 40
#: Steps spent on finding out what a name in an annotation, or the object of an attribute, is.
DECLARED_TYPE_STEPS = 500
#: Times that one list may be spread into another before their order counts as unknown.
REPEATED_SPREADS = 8
#: Expressions through which the instances of one class are followed.
INSTANCE_NODES = 2000
#: Steps spent on that, and characters parsed for it.
INSTANCE_STEPS, INSTANCE_PARSING = 20_000, 400_000
#: Steps spent on following any other value to its uses.
ALIAS_STEPS = 100_000
#: Attributes and functions through which the instances of one class are followed.
STORED_INSTANCES = 40
#: Choices in the path conditions of an expression's values that count as one step.
CHOICES_PER_STEP = 16
#: Expressions whose values are remembered from one lookup to the next.
KEPT_VALUES = 250_000
#: Variables through which a path in a build script is followed to its use.
PATH_VARIABLE_HOPS = 3
#: Uses of such a variable that are looked at.
PATH_VARIABLE_USES = 5
#: Texts before a file's name that may be its folders, as in `join("src", "gen", "tables.py")`.
PATH_PARTS = 4
#: How deeply generics and aliases are looked into. Deeper ones are shown as written, and allow anything.
ANNOTATION_DEPTH = 32
#: Names that the alternatives of one regular expression may spell. More make a gap.
PATTERN_NAMES = 64
#: Characters in a regular expression that is taken apart.
PATTERN_LENGTH = 1000
#: Bytes in a file of names.
TABLE_FILE_SIZE = 2 * 1024 * 1024
#: Different names that one function may make of its parameters, besides one for each call that was met.
NAME_FORMS = 32
#: Sets of conditions under which a function asks for one name that are told apart.
CONDITION_SETS = 8
#: Times that a call chain may come back to a function that it has left.
CHAIN_REENTRIES = 2
#: Callers that a recursive call is tried with in vain before the rest are taken to be alike.
VAIN_RECURSIONS = 8
#: Steps spent on the names of one lookup, and how many more for each call that is met.
LOOKUP_STEPS, LOOKUP_STEPS_PER_CALL = 100_000, 500
#: Steps spent on the lookups of one file, and then on each further one.
FILE_LOOKUP_STEPS, BRIEF_LOOKUP_STEPS = 100_000, 5000
#: A function with more callers is a general helper. Only the search for names looks at all of those.
HELPER_CALLERS = 40
#: Steps spent, and characters parsed, for one lookup since it last gave a name.
FRUITLESS_STEPS, FRUITLESS_PARSING = 20_000, 1_000_000
#: How many more such steps each name that it has given is worth.
FRUITLESS_STEPS_PER_NAME = 50
#: Steps spent on one chain that has more than so many sites.
FAR_CHAIN_STEPS, NEAR_CHAIN_SITES = 10_000, 4
#: Steps spent on a chain that put it back by as much as one more call does.
STEPS_PER_CHAIN_LINK = 100
#: Calls between `expandvars(path)` and a text with `$NAME` in it. Most such texts are a user's data.
TEMPLATE_DEPTH = 1
#: Steps spent on finding such a text.
TEMPLATE_STEPS = 5000
#: Steps spent on each argument of an unresolved call, to learn which one to quote.
QUOTED_ARGUMENT_STEPS = 1000
#: Calls that are each reported for the same unknown expression. More are reported once, at the lookup.
UNRESOLVED_CALLS = 5
#: Containers inside each other in which the environment is followed.
NESTED_CONTAINERS = 2
#: Lists through which `ENV NAME` is followed to a `find_` command.
SEARCH_PATH_HOPS = 4
#: Through how many calls, fields and aliases a value's type is followed.
RUST_TYPE_STEPS = 8
#: Tokens that are handled in the expansion of one list.
C_EXPANSION_TOKENS = 400_000
#: Macros in the arguments of macros, and included files in included files.
C_EXPANSION_DEPTH = 40
#: Characters around a name that are searched for the rest of its declaration.
C_DECLARATION_WINDOW = 300
#: Cases of a `switch` that are told apart.
C_SWITCH_CASES = 64
#: Arguments in `__VA_ARGS__` whose text is passed on to another macro.
C_SPELLED_VARIADIC_ARGUMENTS = 4
#: Bytes before a name in C that are searched for the start of its enum.
C_ENUM_WINDOW = 20_000
#: Vendored headers that are read in search of wrappers, the nearest to the project's own code first.
VENDORED_HEADERS = 400
#: Ways in which the `#if`s of one list or call are read.
C_CONDITIONAL_READINGS = 32
#: A file that reads this many variables is taken to list the settings that the project offers.
CATALOGUE_NAMES = 20
#: Symbols that are looked at in the search for one symbol's callers.
SYMBOLS_PER_SEARCH = 50
#: Expressions that are followed from a default back to where it is written.
DEFAULT_SOURCE_STEPS = 200
#: Other variables that are tried as the fallbacks of one.
FALLBACK_CANDIDATES = 10
#: Texts from the code that each of them is tried with.
FALLBACK_WORDS = 2
#: Expressions from the loop that gathers the names that are set to where the first is taken.
GATHERING_NODES = 100
#: Expressions of one condition that are searched for the variables that it tests.
CONDITION_NODES = 200
#: Conditions that are put in words for one read that needs its variable.
SHOWN_CONDITIONS = 3
#: Characters of source text that are quoted for a condition.
QUOTED_CONDITION_LENGTH = 60
#: Steps that the resolver may spend on one constant that a run asks for.
PROBE_CONSTANT_STEPS = 400
#: Items in a list or dict. A larger one is unknown.
PROBE_ITEMS = 100
#: Steps spent on all the runs of one lookup.
PROBE_STEPS = 20_000
#: Steps that the runs of all calls of one file's wrappers may need, and the calls from which that is told.
FILE_PROBE_STEPS, SAMPLED_CALLS = 2_000_000, 100
#: Expressions that may wait for each other's values.
PROBE_DEPTH = 120
#: Items of a list for which a loop is carried out.
PROBE_LOOP_ITEMS = 64
#: Expressions in one slice. Those beyond are exits.
SLICE_NODES = 300
#: Times in a row that a value may be merged with others, as in `a or b or c`.
SLICE_MERGES = 30
#: Alternatives that one value may have before it counts as simply unknown.
FORK_ALTERNATIVES = 8
#: Texts that one variable is compared with, beyond which they are not tried.
PROBE_WORDS = 100
#: Conditions around one lookup.
PROBE_CONDITIONS = 120
#: Other variables that those conditions ask for.
PROBE_EARLIER_NAMES = 40
#: Lookups that one of those conditions leads to.
PROBE_EARLIER_LOOKUPS = 200
#: Calls between code that always runs and a read that is then always required.
REQUIRED_CALL_DISTANCE = 4
#: A function that is called from more places is taken to run on demand.
REQUIRED_CALLERS = 10
#: A module's variable that holds the text is followed into other files if it has no more users than this.
FOLLOWED_USERS = 20
#: Uses of a value that are followed to learn what a read is for.
STANDING_USES = 100
#: Assignments and branches through which a mapping is traced back to the environment.
MAPPING_ORIGIN_STEPS = 200
#: How deeply the lists and dicts of a default may be nested.
LIBRARY_DEFAULT_DEPTH = 8

# Pages and exports

#: Characters after a read that are searched for the attribute that keeps its value.
DESCRIBED_ATTRIBUTE_DISTANCE = 2000
#: Source links of one entry.
SOURCE_LINKS = 3
#: Entries that must have a note for it to be said once, at the top of their section.
SHARED_NOTE_ENTRIES = 4

# The drift check

#: Characters before and after a stated default that are searched for the rest of its sentence.
SENTENCE_LENGTH = 300
#: Lines around the read of an alias that are searched for the entry's own name.
ALIAS_LINES = 12
#: Characters on either side of a name that show whether it is set there, or used.
NAME_CONTEXT = 200
#: Commits of a file that are searched for the old name of a variable that it reads.
RENAME_COMMITS = 5

# Speed and memory. These never change a result

#: Parser processes, unless the user says otherwise.
WORKERS = 8
#: Characters that go to a worker at once. A thread that sent each job alone would mostly wait for its turn.
BATCH_SIZE = 16_000
#: Characters below which jobs are not shared among workers.
LEAST_BATCH_SIZE = 3000
#: Nested calls that starting a worker and handing it a job may take.
PARSER_FRAMES = 50
#: Characters that a worker parses in the time it takes to start another.
WORTH_A_WORKER = 400_000
#: A project gets a worker from the start for every so many files.
FILES_PER_WORKER = 2000
#: From this many marked files on, the parsers are busy long enough to build an index meanwhile.
MANY_MARKED_FILES = 20
#: From this many files of each on, Python and the native languages are analysed side by side.
FILES_WORTH_A_FORK = 50
#: From this many reads on, a second process finds out which of them happen on import.
READS_WORTH_A_FORK = 100
#: How much lower the priority of a fork is.
FORK_NICENESS = 5
#: Changed files that are compared with a stored scan in the time it takes to store that again.
RECHECKED_FILES = 10
#: The share of the parsed pieces, in bytes, that may be missing from the cache.
UNSTORED_SHARE = 0.02
#: Bytes of source kept in memory. Past that the oldest go.
KEPT_BYTES = 128 * 1024 * 1024
#: Reads of one file that cost about as much as listing its words, which then serve the searches.
READS_WORTH_A_VOCABULARY = 8
#: Searches that cost as much as splitting a file into words.
SEPARATE_SEARCHES = 150
#: A file changed this recently could change again without its times showing it.
SETTLING_NANOSECONDS = 2_000_000_000
#: How long git gets to list the ignored files, before the scanner reads `.gitignore` itself.
GIT_SECONDS = 30


class LimitError(Exception):
    """A bound of the resolver was reached. The read concerned is reported as unresolved."""


# A first registry

#: Commented reads in one file, from which `init` suggests the `comments` setting for it.
DRAFTS_IN_ONE_FILE = 10
