#include "dispatch.hpp"

#include <ATen/ScalarOps.h>
#include <ATen/core/dispatch/Dispatcher.h>

namespace crosstorch::runtime {
namespace {

c10::IValue boxed(const OperatorArgument& argument, const c10::TypePtr& type);

struct Boxer {
  c10::IValue operator()(std::monostate /*none*/) const { return {}; }
  c10::IValue operator()(AtenTensorOpaque* tensor) const { return *reinterpret_cast<at::Tensor*>(tensor); }
  c10::IValue operator()(const char* text) const { return std::string(text); }
  c10::IValue operator()(CpuDevice /*device*/) const { return c10::Device(c10::kCPU); }
  c10::IValue operator()(std::complex<double> number) const { return (*this)(c10::complex<double>(number)); }

  c10::IValue operator()(const std::vector<OperatorArgument>& items) const {
    c10::impl::GenericList list(type->containedType(0));
    for (const OperatorArgument& item : items) list.push_back(boxed(item, type->containedType(0)));
    return list;
  }

  // A traced graph may give a number for a tensor, and an integer for a float.
  template <typename Number>
  c10::IValue operator()(Number number) const {
    if (type->kind() == c10::TypeKind::TensorType) return at::native::wrapped_scalar_tensor(number);
    return type->kind() == c10::TypeKind::FloatType ? c10::IValue(c10::Scalar(number).toDouble()) : c10::IValue(number);
  }

  c10::TypePtr type;
};

c10::IValue boxed(const OperatorArgument& argument, const c10::TypePtr& type) {
  return std::visit(Boxer{type->kind() == c10::TypeKind::OptionalType ? type->containedType(0) : type}, argument.value);
}

}  // namespace

void call_operator(const char* name, const char* overload, const std::vector<OperatorArgument>& arguments,
                   const std::vector<AtenTensorOpaque**>& results) {
  const c10::OperatorHandle handle = c10::Dispatcher::singleton().findSchemaOrThrow(name, overload);
  std::vector<c10::IValue> stack;
  stack.reserve(arguments.size());
  for (const OperatorArgument& argument : arguments) {
    stack.push_back(boxed(argument, handle.schema().arguments().at(stack.size()).type()));
  }
  handle.callBoxed(stack);
  std::vector<c10::IValue> values;
  for (const c10::IValue& value : stack) {
    const c10::ArrayRef<c10::IValue> items = value.isList() ? value.toListRef() : c10::ArrayRef(value);
    values.insert(values.end(), items.begin(), items.end());
  }
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (results[index] == nullptr) continue;
    *results[index] = reinterpret_cast<AtenTensorOpaque*>(new at::Tensor(values.at(index).toTensor()));
  }
}

}  // namespace crosstorch::runtime
