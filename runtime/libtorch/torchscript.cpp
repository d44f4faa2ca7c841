// The functions of model.h for a TorchScript archive that is linked into infer.
//
// The one entry point, `forward`, describes no inputs or outputs, because their number may vary. The check of deploy
// binds inputs to arguments and flattens outputs in Python by the same rules as this file.
#include <ATen/ops/from_blob.h>
#include <ATen/ops/scalar_tensor.h>
#include <caffe2/serialize/read_adapter_interface.h>
#include <torch/csrc/jit/serialization/import.h>

#include <cstring>
#include <deque>

#include "aoti/backend.hpp"
#include "base/element_type.hpp"
#include "embedded.hpp"
#include "model/status.hpp"
#include "platform/cpu_features.hpp"

namespace crosstorch::runtime {
namespace {

constexpr ct_entry kForward = {"forward", 0, nullptr, 0, nullptr, nullptr};

class EmbeddedArchive : public caffe2::serialize::ReadAdapterInterface {
 public:
  size_t size() const override { return embedded_file().size(); }

  size_t read(std::uint64_t position, void* buffer, size_t count, const char* /*what*/) const override {
    if (position >= size()) return 0;
    count = std::min<size_t>(count, size() - position);
    std::memcpy(buffer, &embedded_file()[position], count);
    return count;
  }
};

torch::jit::Module load_module() {
  torch::jit::Module module = torch::jit::load(std::make_shared<EmbeddedArchive>(), at::Device(at::kCPU));
  if (module.hasattr("training")) module.eval();
  return module;
}

// Removes from `inputs` what an argument of this type needs. A list of tensors takes all that remain.
c10::IValue take_argument(const c10::TypePtr& type, std::deque<at::Tensor>& inputs) {
  if (auto optional = type->cast<c10::OptionalType>()) {
    return inputs.empty() ? c10::IValue() : take_argument(optional->getElementType(), inputs);
  }
  if (inputs.empty()) throw std::invalid_argument("the model takes more inputs");
  if (auto tuple = type->cast<c10::TupleType>()) {
    std::vector<c10::IValue> items;
    for (const c10::TypePtr& item : tuple->elements()) items.push_back(take_argument(item, inputs));
    return c10::ivalue::Tuple::create(std::move(items));
  }
  if (*type == *c10::ListType::ofTensors()) {
    std::deque<at::Tensor> rest = std::exchange(inputs, {});
    return std::vector<at::Tensor>(rest.begin(), rest.end());
  }
  at::Tensor input = inputs.front();
  inputs.pop_front();
  if (type->kind() == c10::TypeKind::TensorType) return input;
  if (type->kind() == c10::TypeKind::IntType) return input.item().toLong();
  if (type->kind() == c10::TypeKind::FloatType) return input.item().toDouble();
  if (type->kind() == c10::TypeKind::BoolType) return input.item().toBool();
  throw std::invalid_argument("an argument of type " + type->repr_str() + " cannot come from a .npy file");
}

std::vector<c10::IValue> bind_arguments(const c10::FunctionSchema& schema, std::span<const ct_tensor> tensors) try {
  std::deque<at::Tensor> inputs;
  for (const ct_tensor& tensor : tensors) {
    // The model may keep an input in an attribute, so it gets a copy that owns its memory.
    inputs.push_back(
        at::from_blob(tensor.data, at::IntArrayRef(tensor.shape, tensor.rank), static_cast<at::ScalarType>(tensor.type))
            .clone());
  }
  std::vector<c10::IValue> values;
  for (size_t i = 1; i < schema.arguments().size(); ++i) {
    if (inputs.empty() && schema.arguments()[i].default_value()) break;
    values.push_back(take_argument(schema.arguments()[i].type(), inputs));
  }
  if (!inputs.empty()) throw std::invalid_argument("the model takes fewer inputs");
  return values;
} catch (const std::invalid_argument& error) {
  throw Error(Cause::kBadArgument, c10::str(error.what(), "\n  ", schema));
}

void flatten(const c10::IValue& value, std::vector<at::Tensor>& outputs) {
  if (value.isTensor()) {
    const at::Tensor tensor = value.toTensor().is_quantized() ? value.toTensor().dequantize() : value.toTensor();
    if (find_element_type(static_cast<ct_type>(tensor.scalar_type())) == nullptr) {
      throw Error(Cause::kUnsupported,
                  c10::str("an output of type ", tensor.scalar_type(), " cannot go into a .npy file"));
    }
    outputs.push_back(tensor.resolve_conj().resolve_neg().contiguous());
  } else if (value.isScalar()) {
    flatten(at::scalar_tensor(value.toScalar(), value.toScalar().type()), outputs);
  } else if (value.isTuple()) {
    for (const c10::IValue& item : value.toTupleRef().elements()) flatten(item, outputs);
  } else if (value.isList()) {
    for (const c10::IValue& item : value.toListRef()) flatten(item, outputs);
  } else if (value.isGenericDict()) {
    for (const auto& item : value.toGenericDict()) flatten(item.value(), outputs);
  } else if (!value.isNone() && !value.isString()) {
    throw Error(Cause::kUnsupported, "an output of type " + value.type()->repr_str() + " cannot go into a .npy file");
  }
}

struct ScriptInstance : ct_instance {
  explicit ScriptInstance(int threads) : executor(Executor::create(threads)) { load(); }

  void load() {
    executor->run([this] { module = load_module(); });
  }

  void run(std::span<const ct_tensor> inputs) {
    std::vector<at::Tensor> results;
    executor->run([&] {
      flatten(module.forward(bind_arguments(module.get_method("forward").function().getSchema(), inputs)), results);
    });
    output_owners = std::move(results);
    outputs.clear();
    for (const at::Tensor& tensor : output_owners) {
      outputs.push_back({static_cast<ct_type>(tensor.scalar_type()), tensor.sizes().size(), tensor.sizes().data(),
                         tensor.data_ptr()});
    }
  }

  std::unique_ptr<Executor> executor;
  torch::jit::Module module;
  std::vector<at::Tensor> output_owners;
  std::vector<ct_tensor> outputs;
};

ct_status open_script(const char* /*path*/, ct_model** model, Message& message) {
  return guarded(message, [&] { *model = new ct_model; });
}

ct_status refuse_memory(const void* /*weights*/, std::size_t /*size*/, ct_model** /*model*/, Message& message) {
  return report(CT_UNSUPPORTED, "a TorchScript model has no separate weights", message);
}

ct_status find_forward(const ct_model* /*model*/, const char* name, const ct_entry** entry, Message& message) {
  return guarded(message, [&] {
    if (name != nullptr && std::strcmp(name, kForward.name) != 0) {
      throw Error(Cause::kBadArgument, c10::str("the model has no entry point '", name, "'; it has ", kForward.name));
    }
    *entry = &kForward;
  });
}

void free_script(ct_model* model) { delete model; }

ct_status create_script_instance(const ct_model* /*model*/, const ct_options* options, ct_instance** instance,
                                 Message& message) {
  return guarded(message, [&] { *instance = new ScriptInstance(options != nullptr ? options->threads : 0); });
}

ct_status run_script(ct_instance* instance, const ct_entry* /*entry*/, const ct_tensor* inputs, std::size_t input_count,
                     ct_tensor* outputs, std::size_t /*output_count*/, Message& message) {
  if (outputs != nullptr)
    return report(CT_UNSUPPORTED, "only ct_instance_outputs gives TorchScript's outputs", message);
  return guarded(message, [&] { static_cast<ScriptInstance*>(instance)->run({inputs, input_count}); });
}

void script_outputs(const ct_instance* instance, const ct_tensor** outputs, std::size_t* count) {
  const std::vector<ct_tensor>& last = static_cast<const ScriptInstance*>(instance)->outputs;
  *outputs = last.data();
  *count = last.size();
}

ct_status reload_script(ct_instance* instance, Message& message) {
  return guarded(message, [&] { static_cast<ScriptInstance*>(instance)->load(); });
}

void free_script_instance(ct_instance* instance) { delete static_cast<ScriptInstance*>(instance); }

}  // namespace

constinit const Functions kFunctions = {
    sizeof(Functions),      cpu_is_sufficient, open_script,    refuse_memory, find_forward,        free_script,
    create_script_instance, run_script,        script_outputs, reload_script, free_script_instance};

}  // namespace crosstorch::runtime
