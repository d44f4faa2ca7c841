// What the Python stages are told about quantisation, and what they answer.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <vector>

#include "os/error.hpp"
#include "os/text.hpp"

namespace crosstorch {

struct Quantization {
  // Whether Python needs Pillow for the calibration folder.
  bool has_images() const;

  bool is_asked_for = false;  // Whether the command has any of these options.
  std::string precision;      // Empty unless a float model is to be quantised.
  fs::path calibration;       // A folder, or empty.
  double decibels = 25;       // The least signal-to-noise ratio of each output.
  double margin = 0.3;        // The compiler's simulation must exceed that by this many decibels.
};

struct QuantizedWeight {
  std::string layer;
  std::string precision;
  std::uintmax_t bytes = 0;
  std::uintmax_t float_bytes = 0;
};

struct QuantizationReport {
  std::string precision;  // Empty for an archive that was quantised before.
  double decibels = 0;
  std::vector<QuantizedWeight> weights;
  int examples = 0;  // That calibration saw.
  int held_out = 0;
  Strings without_examples;  // The entry points that have none.
  bool has_dot_product = false;
};

// The bundle is right, but its noise is above the budget.
struct BudgetMissed : Error {
  BudgetMissed(const Error& error, double decibels) : Error(error), shortfall(decibels) {}

  double shortfall;
};

// The field of request.json. It may put a link into the folder.
nlohmann::json quantization_request(const Quantization& quantization, const fs::path& links);
// These read result.json of the compile stage and of the check stage.
std::optional<QuantizationReport> read_quantization_report(const nlohmann::json& result);
void require_budget(const nlohmann::json& result);

}  // namespace crosstorch
