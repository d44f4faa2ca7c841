// The model of this program with one instance.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "array.hpp"

namespace crosstorch::infer {

// linked_model.cpp defines these two.
const ct_definition* linked_definition();
std::string weights_path();

// The model refused a call, or failed in it.
struct ModelError : std::runtime_error {
  explicit ModelError(ct_status code) : std::runtime_error(ct_error_message()), status(code) {}

  ct_status status;
};

// Throws ModelError unless the status is CT_OK.
void require_success(ct_status status);

class Session {
 public:
  explicit Session(int threads);

  // A null name means the first entry point.
  const ct_entry& entry(const char* name) const;
  // The outputs are valid until the next run.
  std::span<const ct_tensor> run(const ct_entry& entry, std::vector<Array>& inputs);
  std::span<const ct_tensor> outputs() const;
  // The weights of load_weights() stay.
  void reset();

  // Null unless the model was deployed with --train.
  const ct_training* training() const;
  // Throws BadInput if the file does not fit the model.
  void load_weights(const std::string& path);
  // Returns the loss.
  float step(std::vector<Array>& inputs, double learning_rate);
  ct_instance* instance() { return instance_.get(); }

 private:
  std::string weights_;
  std::unique_ptr<ct_model, void (*)(ct_model*)> model_{nullptr, ct_model_free};
  std::unique_ptr<ct_instance, void (*)(ct_instance*)> instance_{nullptr, ct_instance_free};
};

// Reads .npy files and images, and converts them as the entry point's inputs need.
std::vector<Array> read_inputs(const ct_entry& entry, const std::vector<std::string>& paths);

}  // namespace crosstorch::infer
