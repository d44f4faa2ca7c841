"""Names the steps of the generated code after the model's own modules, for `infer --profile`."""

import json
import re
from collections.abc import Iterable

from torch.fx import Node

from .graph import Graph, name_of

# These only change how values are addressed or typed, so they say little about a step that does more.
MINOR = re.compile(
    r"clone|view|reshape|permute|transpose|t|expand|(un)?squeeze|slice|select|_to_copy|convert_element_type"
)
MOST_OPERATORS = 4


def record_modules(graph: Graph) -> None:
    """Adds each call's module and operator to its stack trace, which the passes and Inductor carry along."""
    for node in graph.nodes:
        path, _ = [("", ""), *(node.meta.get("nn_module_stack") or {}).values()][-1]
        module = re.sub(r"^L\['self'\]\.?", "", path)
        node.meta["stack_trace"] = f"{node.meta.get('stack_trace') or ''}\nlayer {name_of(node)} {json.dumps(module)}"


def describe_step(nodes: Iterable[Node]) -> tuple[str, str]:
    """The modules and the operators of the model that these nodes of Inductor's graph come from."""
    found = [re.search(r"\nlayer \S*?(\w*) (.*)$", node.meta.get("stack_trace") or "") for node in sorted(nodes)]
    sources = [(each[1], json.loads(each[2])) for each in found if each and each[1]]
    sources = [each for each in sources if not MINOR.fullmatch(each[0])] or sources
    if not sources:
        return "", "copy"
    names = list(dict.fromkeys(name.strip("_") for name, _ in sources))
    return sources[-1][1], ", ".join(names if len(names) <= MOST_OPERATORS else ["...", *names[-MOST_OPERATORS:]])


def escaped(byte: int) -> str:
    """Later steps search the wrapper's text, so a name must not look like code."""
    return chr(byte) if re.fullmatch(rb"[\w., /]", bytes([byte])) else f"\\{byte:03o}"


def marker(nodes: Iterable[Node]) -> str:
    """The statement of the wrapper that comes before a step."""
    texts = ("".join(map(escaped, text.encode())) for text in describe_step(nodes))
    return 'crosstorch::runtime::start_layer("{}", "{}");'.format(*texts)
