// The options of `deploy` for quantisation, and its report.
#pragma once

#include <nlohmann/json.hpp>

#include "cli/arguments.hpp"
#include "pipeline/deploy.hpp"

namespace crosstorch {

struct QuantizeFlags {
  std::string precision;
  std::string calibration;
  std::string decibels;
};

void add_quantize_options(Arguments& command, QuantizeFlags& flags);
// Throws for a bad value, and if the options cannot go with libtorch.
Quantization quantization_of(const QuantizeFlags& flags, bool has_libtorch);

void print_quantization(const QuantizationReport& report, const Deployment& result);
// The end of an output's line. It is empty unless the model is quantised.
std::string describe_ratio(const OutputComparison& output);
// Null unless the model is quantised.
nlohmann::ordered_json quantization_as_json(const Deployment& result);

}  // namespace crosstorch
