// How generated code calls an operator of libtorch that has no C function.
#pragma once

#include <complex>
#include <cstdint>
#include <variant>
#include <vector>

struct AtenTensorOpaque;

namespace crosstorch::runtime {

struct CpuDevice {};

// An element type, a layout and a memory format are integers. A tensor stays the caller's.
struct OperatorArgument {
  std::variant<std::monostate, AtenTensorOpaque*, bool, std::int64_t, double, std::complex<double>, const char*,
               CpuDevice, std::vector<OperatorArgument>>
      value;
};

// Takes all arguments in the order of the schema. Each result that is not null gets a new handle of the tensor at its
// position, with lists flattened. It throws what libtorch throws.
void call_operator(const char* name, const char* overload, const std::vector<OperatorArgument>& arguments,
                   const std::vector<AtenTensorOpaque**>& results);

}  // namespace crosstorch::runtime
