"""Runs AOTInductor's code generation for a CPU other than this machine's, and stops before it compiles anything.

AOTInductor has no settings for that, so this module replaces some of its private functions. No other module does.
"""

import contextlib
import functools
import importlib
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from unittest import mock

import sympy
import torch
from torch._inductor import codecache, cpu_vec_isa, ir, lowering
from torch._inductor.codegen.cpp import CppKernel, KernelGroup
from torch._inductor.codegen.cpp_wrapper_cpu import CppWrapperCpu
from torch._inductor.graph import GraphLowering
from torch._inductor.scheduler import Scheduler
from torch._inductor.sizevars import SizeVarAllocator
from torch._inductor.virtualized import V
from torch.utils import _pytree as pytree
from torch.utils._sympy.functions import FloorDiv

from ..errors import BadInput, Unsupported
from .dispatch import write_call
from .graph import Graph, source_line, value_of
from .layer_names import marker
from .operators import Operators

SETTINGS: dict[str, object] = {
    "aot_inductor.package_constants_in_so": False,
    "compile_threads": 1,
    # The number of threads is chosen at run time. cpp.threads only tells Inductor which loops are worth sharing.
    "cpp.dynamic_threads": True,
    "cpp.threads": 4,
    "cpp.vec_isa_ok": True,
    "size_asserts": False,
    "alignment_asserts": False,
}

# The first instruction set whose macros the target's compiler defines is used.
VECTOR_SETS = [
    (cpu_vec_isa.VecAVX512, {"__AVX512F__", "__AVX512DQ__", "__AVX512VL__", "__AVX512BW__"}),
    (cpu_vec_isa.VecAVX2, {"__AVX2__", "__FMA__", "__F16C__"}),
    (cpu_vec_isa.VecNEON, {"__aarch64__", "__ARM_NEON"}),
]


@dataclass
class Code:
    wrapper: str
    kernels: str
    constants: list[torch.Tensor]  # Those that Inductor has added. They come before the graph's placeholders.
    output_types: list[torch.dtype]
    operators: list[str]  # Those that it calls in the runtime or in libtorch.
    # The positions in the weights file of the constants, the weights and the state.
    arguments: list[int] = field(default_factory=list)


@functools.cache
def target_macros(compiler: tuple[str, ...]) -> set[str]:
    output = subprocess.run([*compiler, "-dM", "-E", "-xc++", "-"], input="", text=True, stdout=subprocess.PIPE)
    output.check_returncode()
    return set(output.stdout.split())


@functools.cache
def vector_sets(compiler: tuple[str, ...]) -> list[Any]:
    return [kind() for kind, macros in VECTOR_SETS if macros <= target_macros(compiler)][:1]


def vector_macros(compiler: list[str]) -> list[str]:
    return [macro for each in vector_sets(tuple(compiler)) for macro in each.build_macro()]


def without_guards(name: str) -> Any:
    """Replaces a function that chooses only the layout of a convolution's result, and would restrict its batch size."""
    original = getattr(torch._C, name)

    def choose(input: Any, *rest: Any, **options: Any) -> Any:
        assumptions = getattr(getattr(input, "fake_mode", None), "shape_env", None)
        with assumptions.suppress_guards() if assumptions else contextlib.nullcontext():
            return original(input, *rest, **options)

    return mock.patch.object(torch._C, name, choose)


@contextlib.contextmanager
def portable_tracing() -> Iterator[None]:
    """Keeps this machine's libraries out of a trace. With them, torch would choose layouts and kernels by size."""
    with (
        torch.no_grad(),
        torch.backends.mkldnn.flags(enabled=False, allow_tf32=None),
        torch.backends.nnpack.flags(enabled=False),
        without_guards("_select_conv_backend"),
        without_guards("_conv_determine_backend_memory_format"),
    ):
        yield


@contextlib.contextmanager
def recurrent_layers_as_loops() -> Iterator[None]:
    """Without this, torch unrolls an LSTM or a GRU for one length. Only a release that has it exports other lengths."""
    patches = importlib.import_module("torch.export._patches")
    with patches.register_lstm_while_loop_decomposition(), patches.register_gru_while_loop_decomposition():
        yield


def summing_in_chunks_for_any_size(original: Any) -> Any:
    """Inductor sums in chunks above some length, and restricts a dynamic length to the example's side of that."""

    def decide(kernel: Any, reduction: str, dtype: torch.dtype, use_scalar: bool) -> Any:
        length = sympy.Mul(*kernel.call_ranges[kernel.reduction_depth :])
        if reduction == "sum" and dtype == torch.float and length.free_symbols:
            return not V.graph.sizevars.statically_known_leq(length, 4096)
        return original(kernel, reduction, dtype, use_scalar)

    return decide


def pooling_with_ceiling_for_any_size(original: Any) -> Any:
    """Inductor drops ceil_mode if it makes no difference for the example, and restricts a dynamic size to match."""

    def size(x: Any, i: int, kernel: Any, stride: Any, padding: Any, ceil_mode: bool, **options: Any) -> Any:
        if not ceil_mode or not sympy.sympify(x).free_symbols:
            return original(x, i, kernel, stride, padding, ceil_mode, **options)
        dilation = options["dilation"][i] if options.get("dilation") else 1
        count = FloorDiv(x + 2 * padding[i] - dilation * (kernel[i] - 1) + 2 * (stride[i] - 1), stride[i])
        starts_outside = V.graph.sizevars.evaluate_expr(sympy.Ge((count - 1) * stride[i], x + padding[i]))
        return count - 1 if starts_outside else count, True

    return size


def without_assuming_sizes_above_one(_: Any) -> Any:
    return lambda sizes, size: sizes.statically_known_equals(size, 1)


def marking_layers(original: Any) -> Any:
    """Wraps the functions that emit the call of an operator and of a generated kernel."""

    def emit(owner: Any, first: Any, *rest: Any, **options: Any) -> None:
        if isinstance(owner, KernelGroup):
            nodes = {node for each in owner.scheduled_nodes for node in each.node.origins}
        else:
            nodes = {first.node.fx_node} if getattr(first.node, "op_overload", None) and first.node.fx_node else set()
        if nodes or isinstance(owner, KernelGroup):
            V.graph.wrapper_code.writeline(marker(nodes))
        original(owner, first, *rest, **options)

    return emit


def external_calls(graph: Any) -> Iterator[tuple[str, list[torch.dtype], str]]:
    """The name, the floating-point or complex element types and the source line of each call of an operator."""
    for operation in graph.operations:
        for part in pytree.tree_leaves(vars(operation)):
            if isinstance(part, ir.Subgraph):
                yield from external_calls(part.graph)
        operator = getattr(operation, "op_overload", None)
        if isinstance(operator, torch._ops.OpOverload) and operation.get_name() not in graph.removed_buffers:
            dtypes = [each.get_dtype() for each in operation.inputs if isinstance(each, ir.IRNode)]
            node = operation.fx_node
            yield str(operator.overloadpacket), dtypes, source_line(node) if node else ""


def require_operators(graph: Any, operators: Operators) -> None:
    missing: dict[str, str] = {}
    for name, dtypes, line in external_calls(graph):
        if lacking := operators.lacks(name, dtypes):
            missing.setdefault(lacking, line)
    if missing:
        raise Unsupported(missing)


def generate(graph: Graph, compiler: list[str], operators: Operators | None) -> Code:
    """`compiler` is the target's, with its flags. Without `operators`, the code is for libtorch."""
    module = graph.module
    output_types = [value_of(node).dtype for node in graph.outputs]
    results = []

    def keep(lowered: Any, wrapper: str, kernels: str, *_: Any, **__: Any) -> str:
        constants = [lowered.get_original_value_of_constant(name).detach() for name in lowered.constants]
        names = sorted({name for name, _, _ in external_calls(lowered)})
        results.append(Code(wrapper, kernels, constants, output_types, names))
        return ""

    def checked(original: Any) -> Any:
        def codegen(lowered: Any) -> Any:
            if operators:
                require_operators(lowered, operators)
            return original(lowered)

        return codegen

    settings = SETTINGS | {"cpp.cxx": (compiler[0],)}
    if graph.keeps_order:
        settings |= {"reorder_for_locality": False, "reorder_for_peak_memory": False}
    if operators:
        # Inductor's patterns would call oneDNN and libtorch's own attention.
        settings |= {"pattern_matcher": False, "aot_inductor.custom_ops_to_c_shims": operators.c_declarations()}
    wrapped: list[tuple[Any, str, Any]] = [
        (CppWrapperCpu, "generate_fallback_kernel_with_runtime_lookup_aot", lambda _: write_call),
        (CppKernel, "need_use_acc_helper", summing_in_chunks_for_any_size),
        (SizeVarAllocator, "is_size_one_or_false", without_assuming_sizes_above_one),
        (lowering, "pooling_size", pooling_with_ceiling_for_any_size),
        (KernelGroup, "call_kernel", marking_layers),
        (Scheduler, "codegen_extern_call", marking_layers),
        (GraphLowering, "codegen_with_cpp_wrapper", checked),
    ]
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.object(cpu_vec_isa, "valid_vec_isa_list", lambda: vector_sets(tuple(compiler))))
        stack.enter_context(mock.patch.object(codecache.AotCodeCompiler, "compile", keep))
        for owner, name, wrap in wrapped:
            stack.enter_context(mock.patch.object(owner, name, wrap(getattr(owner, name))))
        examples = tuple(value_of(node) for node in module.graph.find_nodes(op="placeholder"))
        try:
            torch._inductor.aot_compile(module, examples, options=settings)
        except Exception as error:
            cause = getattr(error, "inner_exception", error)
            raise cause if isinstance(cause, BadInput | Unsupported) else error from None
    return results[0]
