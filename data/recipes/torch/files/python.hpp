#include <torch/csrc/python_headers.h>
// Python.h must come first.
#include <torch/csrc/utils/pybind.h>
#include <torch/csrc/utils/python_arg_parser.h>

#include "jit.hpp"
