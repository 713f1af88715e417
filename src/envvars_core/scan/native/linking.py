"""Names in the native languages, which any file of the family may define."""

from envvars_core.scan.graph import Node
from envvars_core.scan.program import Program


def definitions(program: Program, reference: Node) -> list[Node]:
    """What an IMPORT, or a NAME that its own file does not bind, refers to in other files."""
    file, word = reference.file, reference.word
    if file.language.family == "python":
        return []
    others = (program.file(path) for path in program.sources.search(file.language.family, [word]))
    return [found for other in others if (found := other.names.value(word)) and found is not reference][:1]
