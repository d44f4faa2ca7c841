#include "session.hpp"

#include "files.hpp"
#include "image.hpp"
#include "npy.hpp"

namespace crosstorch::infer {
namespace {

std::vector<ct_tensor> views_of(std::vector<Array>& arrays) {
  std::vector<ct_tensor> views;
  views.reserve(arrays.size());
  for (Array& array : arrays) views.push_back(array.view());
  return views;
}

// `input` is null for a file too many, and for TorchScript, which does not describe its inputs.
Array parse_input(std::string_view file, const ct_input* input) {
  if (is_image(file)) {
    if (input == nullptr) throw BadInput("it is an image, and the model takes no image in its place");
    return parse_image(file, *input);
  }
  Array array = parse_npy(file);
  if (input != nullptr && input->type == CT_BFLOAT16 && array.type == CT_FLOAT32) return to_bfloat16(array.view());
  return array;
}

}  // namespace

void require_success(ct_status status) {
  if (status != CT_OK) throw ModelError(status);
}

Session::Session(int threads) {
  ct_model* model = nullptr;
  require_success(ct_model_open(linked_definition(), weights_path().c_str(), &model));
  model_.reset(model);
  const ct_options options = {sizeof options, threads};
  ct_instance* instance = nullptr;
  require_success(ct_instance_create(model, &options, &instance));
  instance_.reset(instance);
}

const ct_entry& Session::entry(const char* name) const {
  const ct_entry* entry = nullptr;
  require_success(ct_model_entry(model_.get(), name, &entry));
  return *entry;
}

std::span<const ct_tensor> Session::run(const ct_entry& entry, std::vector<Array>& inputs) {
  const std::vector<ct_tensor> views = views_of(inputs);
  require_success(ct_run(instance_.get(), &entry, views.data(), views.size(), nullptr, 0));
  return outputs();
}

std::span<const ct_tensor> Session::outputs() const {
  const ct_tensor* outputs = nullptr;
  std::size_t count = 0;
  require_success(ct_instance_outputs(instance_.get(), &outputs, &count));
  return {outputs, count};
}

void Session::reset() {
  require_success(ct_instance_reset(instance_.get()));
  if (!weights_.empty()) load_weights(weights_);
}

const ct_training* Session::training() const {
  const ct_training* training = nullptr;
  return ct_model_training(model_.get(), &training) == CT_OK ? training : nullptr;
}

void Session::load_weights(const std::string& path) {
  const ct_status status = ct_load_weights(instance_.get(), path.c_str());
  if (status == CT_BAD_FILE || status == CT_UNSUPPORTED) throw BadInput(ct_error_message());
  require_success(status);
  weights_ = path;
}

float Session::step(std::vector<Array>& inputs, double learning_rate) {
  const std::vector<ct_tensor> views = views_of(inputs);
  float loss = 0;
  require_success(ct_train_step(instance_.get(), views.data(), views.size(), learning_rate, &loss));
  return loss;
}

std::vector<Array> read_inputs(const ct_entry& entry, const std::vector<std::string>& paths) {
  std::vector<Array> inputs;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::string file = read_file(paths[i]);
    try {
      inputs.push_back(parse_input(file, i < entry.input_count ? &entry.inputs[i] : nullptr));
    } catch (const BadInput& error) {
      throw BadInput("cannot read " + paths[i] + ": " + error.what());
    }
  }
  return inputs;
}

}  // namespace crosstorch::infer
