// The Python environments that all tests share. They are those that deploy makes in the cache.
#pragma once

#include "deploy/python.hpp"
#include "support/tool.hpp"

namespace crosstorch {

inline constexpr const char* kNewestTorch = "2.16";

// It has that torch release, NumPy, Pillow, pytest and mypy. The newest also has torchvision.
Python test_python(const std::string& torch = kNewestTorch);

// A tool that reaches pip, and whose python3 is test_python().
void use_test_python(Tool& tool, const std::string& torch = kNewestTorch);

// Runs pytest on a path of the checkout, with CROSSTORCH naming the program.
ToolResult run_pytest(const std::string& path, const std::string& torch = kNewestTorch);

}  // namespace crosstorch
