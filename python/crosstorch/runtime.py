"""Runs a model from `crosstorch deploy --library`. It needs only NumPy, and Python 3.8 or later.

deploy copies this file to NAME.py, beside libNAME.so and NAME.weights:

    import model

    m = model.Model(threads=2)    # One instance, with its own state.
    outputs = m(x, y)             # The first entry point. The result is a list of arrays.
    outputs = m.run("decode", x)
    m.reset()                     # The state as it was exported.

A model that was deployed with --train can also learn:

    loss = m.step(x, targets, lr=0.001)
    m.save("tuned.safetensors")   # m.load reads it, and so does PyTorch.
    m.save_checkpoint("run.checkpoint", note="epoch 3")

A failure raises model.Error.
"""

from __future__ import annotations

import contextlib
import ctypes
import operator
import os
import sys
import threading
import weakref
from ctypes import (
    POINTER,
    byref,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy

if TYPE_CHECKING:
    from collections.abc import Iterator

    from numpy.typing import ArrayLike, NDArray

__all__ = ["Error", "Model"]

# This is resolved at import, because the program may change its current folder later.
_FILE = Path(__file__).resolve()
_SUFFIX = "dylib" if sys.platform == "darwin" else "so"


class Error(Exception):
    """The model could not be opened, refused its inputs, or failed."""


class _Tensor(ctypes.Structure):
    _fields_ = (("type", c_int32), ("rank", c_size_t), ("shape", POINTER(c_int64)), ("data", c_void_p))


class _Input(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("type", c_int32), ("is_written", c_int32), ("rank", c_size_t), ("shape", c_void_p))


class _Entry(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("input_count", c_size_t), ("inputs", POINTER(_Input)), ("output_count", c_size_t))


class _Training(ctypes.Structure):
    _fields_ = (
        ("loss", c_char_p),
        ("optimizer", c_char_p),
        ("batch_size", c_int64),
        ("class_count", c_int64),
        ("input_count", c_size_t),
        ("inputs", POINTER(_Input)),
    )


class _Options(ctypes.Structure):
    _fields_ = (("size", c_uint32), ("threads", c_int32))


# The result and the arguments of each function of model.h that this file calls.
_SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "ct_model_open": (c_int, [c_void_p, c_char_p, c_void_p]),
    "ct_model_entry": (c_int, [c_void_p, c_char_p, c_void_p]),
    "ct_model_free": (None, [c_void_p]),
    "ct_instance_create": (c_int, [c_void_p, c_void_p, c_void_p]),
    "ct_run": (c_int, [c_void_p, c_void_p, c_void_p, c_size_t, c_void_p, c_size_t]),
    "ct_instance_reset": (c_int, [c_void_p]),
    "ct_instance_free": (None, [c_void_p]),
    "ct_model_training": (c_int, [c_void_p, c_void_p]),
    "ct_train_step": (c_int, [c_void_p, c_void_p, c_size_t, c_double, c_void_p]),
    "ct_train_seed": (c_int, [c_void_p, c_uint64]),
    "ct_save_weights": (c_int, [c_void_p, c_char_p]),
    "ct_load_weights": (c_int, [c_void_p, c_char_p]),
    "ct_save_checkpoint": (c_int, [c_void_p, c_char_p, c_char_p]),
    "ct_load_checkpoint": (c_int, [c_void_p, c_char_p, c_void_p]),
    "ct_error_message": (c_char_p, []),
    "ct_type_name": (c_char_p, [c_int32]),
}


def _free_with(owner: object, free: Any, handle: c_void_p) -> None:
    """Frees the handle when the owner is gone, but not in the child of a fork, which lacks the handle's threads."""
    process = os.getpid()
    finalizer = weakref.finalize(owner, lambda: free(handle) if os.getpid() == process else None)
    # A daemon thread may still be running the model when Python ends.
    finalizer.atexit = False


class _Library:
    """The library with its opened weights. ctypes releases the GIL during each call."""

    def __init__(self) -> None:
        try:
            self.functions = ctypes.CDLL(str(_FILE.with_name(f"lib{_FILE.stem}.{_SUFFIX}")))
        except OSError as error:
            raise Error(
                f"cannot load the library: {error}\n  help: keep the deployed files together under their own names, "
                "on a device of the target that they were deployed for"
            ) from None
        for name, (result, arguments) in {**_SIGNATURES, f"{_FILE.stem}_definition": (c_void_p, [])}.items():
            function = getattr(self.functions, name)
            function.restype, function.argtypes = result, arguments
        names = {code: self.functions.ct_type_name(code) for code in range(64)}
        self.type_names = {code: name.decode() for code, name in names.items() if name}
        self.type_codes = {name: code for code, name in self.type_names.items()}
        self.model = c_void_p()
        definition = getattr(self.functions, f"{_FILE.stem}_definition")()
        weights = os.fsencode(_FILE.with_suffix(".weights"))
        self.check(self.functions.ct_model_open(definition, weights, byref(self.model)))
        _free_with(self, self.functions.ct_model_free, self.model)

    def check(self, status: int) -> None:
        if status != 0:
            raise Error(self.functions.ct_error_message().decode(errors="replace"))

    def entry(self, name: str | None) -> _Entry:
        if name is not None and (not isinstance(name, str) or not name.isprintable()):
            raise Error(f"the first argument of run must name an entry point, and is {name!r:.60}")
        entry = POINTER(_Entry)()
        self.check(self.functions.ct_model_entry(self.model, None if name is None else name.encode(), byref(entry)))
        return entry.contents

    def training(self) -> _Training:
        training = POINTER(_Training)()
        self.check(self.functions.ct_model_training(self.model, byref(training)))
        return training.contents

    def copy_of(self, tensor: _Tensor) -> NDArray[Any]:
        name = self.type_names[tensor.type]
        if name.startswith("float8"):
            raise Error(f"an output is {name}, which NumPy lacks")
        array = numpy.empty(tensor.shape[: tensor.rank], numpy.uint16 if name == "bfloat16" else numpy.dtype(name))
        ctypes.memmove(array.ctypes.data, tensor.data, array.nbytes)
        return _from_bfloat16(array) if name == "bfloat16" else array


_opened: weakref.WeakSet[_Library] = weakref.WeakSet()
_opening = threading.Lock()


def _shared_library() -> _Library:
    with _opening:
        library = next(iter(_opened), None) or _Library()
        _opened.add(library)
        return library


def _to_bfloat16(floats: NDArray[Any]) -> NDArray[Any]:
    """A tie rounds to the even neighbour, as in torch."""
    bits = floats.reshape(-1).view(numpy.uint32)
    rounded = (bits + numpy.uint32(0x7FFF) + ((bits >> 16) & 1)) >> 16
    return numpy.where(numpy.isnan(floats.reshape(-1)), 0x7FC0, rounded).astype(numpy.uint16).reshape(floats.shape)


def _from_bfloat16(bits: NDArray[Any]) -> NDArray[Any]:
    return numpy.asarray(bits.reshape(-1).astype(numpy.uint32) << 16).view(numpy.float32).reshape(bits.shape)


def _as_array(value: ArrayLike, label: str, expected: str) -> NDArray[Any]:
    """An array keeps its type. Python's numbers and lists get the input's type, unless that would change their kind."""
    try:
        array = numpy.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise Error(f"{label} is not an array: {error}") from None
    is_plain = type(value) in (bool, int, float, complex, list, tuple)
    if not is_plain or not expected or expected.startswith("float8") or array.dtype.kind not in "biufc":
        return array
    dtype = numpy.dtype("float32" if expected == "bfloat16" else expected)
    if array.dtype.kind in "iu" and dtype.kind in "iu":
        if not numpy.array_equal(array.astype(dtype), array):
            raise Error(f"{label} has a number that {expected} cannot hold")
    elif array.size > 0 and not numpy.can_cast(array.dtype, dtype, "same_kind"):
        return array
    return array.astype(dtype)


def _for_training(value: ArrayLike, expected: str) -> ArrayLike:
    """Data sets often hold float64, and labels of any integer type."""
    if not isinstance(value, numpy.ndarray):
        return value
    if (value.dtype.kind, expected) in (("f", "float32"), ("i", "int64"), ("u", "int64")):
        return value.astype(expected, copy=False)
    return value


def _without_nul(text: bytes) -> bytes:
    if b"\0" in text:
        raise Error("a path or a note cannot hold a NUL character")
    return text


class _Argument:
    """An input as the library takes it: contiguous, aligned and in this CPU's byte order."""

    def __init__(self, library: _Library, value: ArrayLike, described: _Input | None) -> None:
        self.label = f"the input '{described.name.decode()}'" if described else "an input"
        self.is_written = bool(described and described.is_written)
        expected = library.type_names[described.type] if described else ""
        self.given = _as_array(value, self.label, expected)
        if self.is_written and not (isinstance(value, numpy.ndarray) and value.flags.writeable):
            raise Error(f"the model writes to {self.label}, so it must be a writable NumPy array")
        name = self.given.dtype.name
        if name not in library.type_codes:
            raise Error(f"{self.label} is {name}, which is not a type that torch has")
        self.passed = numpy.require(self.given, self.given.dtype.newbyteorder("="), ["C", "A"])
        # NumPy has no bfloat16, so such an input is given as float32.
        self.is_narrowed = expected == "bfloat16" and name == "float32"
        if self.is_narrowed:
            self.passed, name = _to_bfloat16(self.passed), expected
        self.is_copy = self.passed.ctypes.data != self.given.ctypes.data
        shape = (c_int64 * self.passed.ndim)(*self.passed.shape)
        self.tensor = _Tensor(library.type_codes[name], self.passed.ndim, shape, self.passed.ctypes.data)

    def write_back(self) -> None:
        if self.is_written and self.is_copy:
            self.given[...] = _from_bfloat16(self.passed) if self.is_narrowed else self.passed


def _refuse_overlaps(arguments: list[_Argument]) -> None:
    """The library checks this too, but it sees only the copy of an input that had to be copied."""
    for written in (argument for argument in arguments if argument.is_written):
        for other in arguments:
            if other is not written and numpy.shares_memory(written.given, other.given):
                raise Error(
                    f"the model writes to {written.label}, which shares memory with {other.label}\n"
                    "  help: pass a copy of one of them"
                )


class _Instance:
    def __init__(self, library: _Library, threads: int) -> None:
        self._handle = c_void_p()
        self._lock = threading.Lock()
        self._process = os.getpid()
        options = _Options(ctypes.sizeof(_Options), threads)
        if options.threads != threads:
            raise Error(f"the number of threads cannot be {threads}")
        library.check(library.functions.ct_instance_create(library.model, byref(options), byref(self._handle)))
        _free_with(self, library.functions.ct_instance_free, self._handle)

    @contextlib.contextmanager
    def locked(self) -> Iterator[c_void_p]:
        if os.getpid() != self._process:
            raise Error("this Model was made before a fork\n  help: make a Model in each process")
        with self._lock:
            yield self._handle


class Model:
    """One instance of the model, with its own state and threads. All instances share the weights.

    Several threads may share a Model, and their calls then run one after another. Give each its own to run at once.
    """

    def __init__(self, threads: int | None = None) -> None:
        """Without `threads`, it takes as many as the affinity mask and the CPU quota allow."""
        self._library = _shared_library()
        self._instance = _Instance(self._library, 0 if threads is None else operator.index(threads))

    def __call__(self, *inputs: ArrayLike) -> list[NDArray[Any]]:
        """Runs the first entry point."""
        return self._run(self._library.entry(None), inputs)

    def run(self, entry: str, *inputs: ArrayLike) -> list[NDArray[Any]]:
        """Returns new arrays, with bfloat16 as float32. An input that the model writes is updated in place."""
        return self._run(self._library.entry(entry), inputs)

    def reset(self) -> None:
        """Restores the state that the model was exported with, which includes any trained weights."""
        self._call("ct_instance_reset")

    @property
    def batch_size(self) -> int:
        """The number of examples that a model that trains was exported with."""
        return int(self._library.training().batch_size)

    def step(self, *batch: ArrayLike, lr: float = 0.001) -> float:
        """Trains on the model's inputs and then the targets, and returns their loss. A failure changes nothing."""
        library, training, loss = self._library, self._library.training(), c_float()
        arguments = []
        for index, value in enumerate(batch):
            described = training.inputs[index] if len(batch) == training.input_count else None
            expected = library.type_names[described.type] if described else ""
            arguments.append(_Argument(library, _for_training(value, expected), described))
        inputs = (_Tensor * len(arguments))(*(argument.tensor for argument in arguments))
        self._call("ct_train_step", inputs, len(inputs), float(lr), byref(loss))
        return loss.value

    def seed(self, seed: int) -> None:
        """Sets the seed of dropout."""
        self._call("ct_train_seed", operator.index(seed))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the trained tensors as safetensors. A loss of power leaves the old file or the new one."""
        self._call("ct_save_weights", _without_nul(os.fsencode(path)))

    def load(self, path: str | os.PathLike[str]) -> None:
        """Reads the trained tensors from a safetensors file or a checkpoint."""
        self._call("ct_load_weights", _without_nul(os.fsencode(path)))

    def save_checkpoint(self, path: str | os.PathLike[str], note: str = "") -> None:
        """Like save, but adds the optimiser's state, the seed and the note."""
        self._call("ct_save_checkpoint", _without_nul(os.fsencode(path)), _without_nul(note.encode()))

    def load_checkpoint(self, path: str | os.PathLike[str]) -> str:
        """Restores all of that, and returns the note."""
        library, note = self._library, c_char_p()
        with self._instance.locked() as instance:
            library.check(library.functions.ct_load_checkpoint(instance, _without_nul(os.fsencode(path)), byref(note)))
            return (note.value or b"").decode(errors="replace")

    def _call(self, function: str, *arguments: object) -> None:
        with self._instance.locked() as instance:
            self._library.check(getattr(self._library.functions, function)(instance, *arguments))

    def _run(self, entry: _Entry, values: tuple[ArrayLike, ...]) -> list[NDArray[Any]]:
        library = self._library
        with self._instance.locked() as instance:
            arguments = [
                _Argument(library, value, entry.inputs[index] if len(values) == entry.input_count else None)
                for index, value in enumerate(values)
            ]
            _refuse_overlaps(arguments)
            inputs = (_Tensor * len(arguments))(*(argument.tensor for argument in arguments))
            outputs = (_Tensor * entry.output_count)()
            library.check(library.functions.ct_run(instance, byref(entry), inputs, len(inputs), outputs, len(outputs)))
            for argument in arguments:
                argument.write_back()
            return [library.copy_of(output) for output in outputs]
