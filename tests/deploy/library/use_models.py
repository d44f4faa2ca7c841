"""Uses model.py and other.py of library_test.cpp. It prints nothing unless a check fails."""

import gc
import os
import sys
import threading
from pathlib import Path

import numpy
import other
from numpy.testing import assert_array_equal

import model

ROW = numpy.array([[1, 2, 3, 4]], numpy.float32)


def assert_refused(message, function, *arguments, error=model.Error):
    try:
        function(*arguments)
    except error as refusal:
        assert message in str(refusal), refusal
    else:
        raise AssertionError(f"no error said: {message}")


def mappings_of_weights():
    return Path("/proc/self/maps").read_text().count("/model.weights")


def test_each_model_has_its_own_state_and_outputs_stay_valid():
    first, second = model.Model(threads=2), model.Model()
    outputs = [first(ROW), first.run("score", ROW), second(ROW)]
    first.reset()
    outputs.append(first(ROW))
    assert mappings_of_weights() == 1
    del first, second
    gc.collect()
    assert mappings_of_weights() == 0
    assert [scores.tolist() for (scores,) in outputs] == [[[30 + n, 70 + n, 110 + n]] for n in (0, 1, 0, 0)]


def test_arrays_of_any_layout_and_lists():
    read_only = numpy.frombuffer(ROW.tobytes(), numpy.float32).reshape(1, 4)
    misaligned = numpy.frombuffer(b" " + ROW.tobytes(), numpy.float32, offset=1).reshape(1, 4)
    for row in (ROW.repeat(2, axis=1)[:, ::2], ROW.astype(">f4"), read_only, misaligned, [[1, 2, 3, 4]]):
        assert_array_equal(model.Model(threads=1)(row)[0], [[30, 70, 110]])


def test_written_inputs_are_updated_in_place():
    m = model.Model()
    m(ROW)
    for total in (numpy.zeros(3, numpy.float32), numpy.zeros(6, numpy.float32)[::-2], numpy.zeros(3, ">f4")):
        assert m.run("add", total, [1, 2, 3])[0] == 9
        assert_array_equal(total, [2, 3, 4])
    both = numpy.arange(6, dtype=numpy.float32)
    m.run("add", both[::2], both[1::2])
    assert_array_equal(both, [2, 1, 6, 3, 10, 5])
    assert_refused("shares memory with the input 'x'", m.run, "add", both[::2], both[:3])
    assert_refused("must be a writable NumPy array", m.run, "add", [0, 0, 0], both[:3])


def test_errors():
    m = model.Model()
    assert_refused("must be float32 [1, 4], but it is float64 [1, 4]", m, ROW.astype(float))
    assert_refused("the number of inputs is 2", m, ROW, ROW)
    assert_refused("no entry point 'decode'; it has score, add", m.run, "decode", ROW)
    assert_refused("must name an entry point", m.run, ROW)
    assert_refused("not a type that torch has", m, "text")
    assert_refused("threads", model.Model, -1)


def test_a_second_library_with_bfloat16():
    pick = other.Model()
    (picked,) = pick(numpy.array([1.001, 2, 3, 4], numpy.float32), [0, 3])
    assert picked.dtype == numpy.float32 and picked.tolist() == [2, 8]
    assert_refused("index out of bounds", pick, [1, 2, 3, 4], [0, 4], error=other.Error)
    assert_refused("but it is float64 [2]", pick, [1, 2, 3, 4], [0, 1.5], error=other.Error)


def test_threads_share_one_model():
    m, seen = model.Model(threads=2), []
    threads = [threading.Thread(target=lambda: seen.extend([m(ROW)[0][0, 0] for _ in range(200)])) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(seen) == list(range(30, 830))


def test_the_child_of_a_fork_needs_its_own_model():
    m = model.Model(threads=2)
    m(ROW)
    if (child := os.fork()) == 0:
        assert_refused("before a fork", m, ROW)
        del m
        os._exit(0 if model.Model(threads=2)(ROW)[0][0, 0] == 30 else 1)
    assert os.waitpid(child, 0)[1] == 0


os.chdir("/")
for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
assert "torch" not in sys.modules
