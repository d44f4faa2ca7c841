"""Turns the text that Inductor generates for one graph into functions that can share a file with those of others."""

import re

from .inductor import Code

# The functions of Inductor's kernels that can throw.
THROWING = re.compile(r"CHECK|throw|_integral\b|\bmod\(|trunc_div")


def in_namespace(name: str, text: str) -> str:
    # Inductor writes int64_t literals for this machine. On a Mac and on 32-bit Arm, that type is not long.
    text = re.sub(r"\b(\d+)LL?\b", r"INT64_C(\1)", text)
    return f"namespace crosstorch::generated::{name} {{\n{text.strip()}\n}}\n"


def guard_loops(kernel: str) -> str:
    """An exception must not leave an OpenMP construct. Each one's body keeps it, and it is thrown after the region."""
    result = []
    closers: dict[str, str] = {}  # What replaces the brace that closes a block, by that brace's whole line.
    opener, blocks_to_skip = "", 0
    for line in kernel.splitlines():
        text, indent = line.strip(), line[: len(line) - len(line.lstrip())]
        if text.startswith("#pragma omp simd"):
            continue
        if text.startswith("#pragma omp parallel"):
            closers[indent + "}"] = "} failure.rethrow();"
        elif text.startswith(("#pragma omp for", "#pragma omp single")):
            depth = re.search(r"collapse\((\d+)\)", text)
            opener, blocks_to_skip = "{ if (!failure.happened()) try {", int(depth[1]) - 1 if depth else 0
        elif text == "{" and not indent:
            line = "{ FirstFailure failure;"
        elif text == "{" and opener and blocks_to_skip:
            blocks_to_skip -= 1
        elif text == "{" and opener:
            line, opener = indent + opener, ""
            closers[indent + "}"] = "} catch (...) { failure.record(); } }"
        elif line in closers:
            line = indent + closers.pop(line)
        result.append(line)
    assert not closers and not opener, "a kernel has an unexpected form"
    return "\n".join(result) + "\n"


def kernels_of(name: str, code: Code) -> str:
    # That flag is a global variable, which instances on several threads would share. Without it, a division throws.
    text = re.sub(r"(?m)^(#include .*|.*inductor_cpu_integer_div_error.*)\n", "", code.kernels)
    kernels = re.split(r'extern "C"', text)[1:]
    return in_namespace(name, "".join(guard_loops(each) if THROWING.search(each) else each for each in kernels))


def wrapper_of(name: str, code: Code) -> str:
    """Defines run(inputs, outputs). Inductor's constants come first in `inputs`."""
    body = re.search(
        r"(?s)\nvoid AOTInductorModel::run_impl\(.*?\n\) \{\n(.*)\n\} // AOTInductorModel::run_impl", code.wrapper
    )
    assert body, "the wrapper has an unexpected form"
    declarations = re.findall(r'extern "C" +(void +cpp_fused\w*\([^)]*\);)', code.wrapper)
    declarations += re.findall(r"(?m)^CACHE_TORCH_\w+\(\w+\);", code.wrapper)
    text = re.sub(
        r"(?m)^.*(__check_inputs_outputs|_check_aoti_runtime_check_inputs_env|this->kernels_).*\n", "", body[1]
    )
    text = text.replace("this->device_idx_", "-1").replace("constants_->at(", "constants.at(")
    return in_namespace(
        name,
        "\n".join(declarations)
        + "\nvoid run(AtenTensorHandle* handles, AtenTensorHandle* output_handles) {\n"
        + f"    Handles<{len(code.constants)}> constants(handles);\n"
        + f"    AtenTensorHandle* input_handles = handles + {len(code.constants)};\n"
        + re.sub(r"steal_from_raw_handles_to_raii_handles\(input_handles, (\d+)\)", r"Handles<\1>(input_handles)", text)
        + "\n}",
    )
