#include "deploy/quantization.hpp"

#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "os/files.hpp"
#include "os/tree.hpp"

namespace crosstorch {

bool Quantization::has_images() const {
  return !calibration.empty() && std::ranges::any_of(list_tree(calibration), [](const fs::path& file) {
    return has({".jpg", ".jpeg", ".png"}, lower(file.extension().native()));
  });
}

nlohmann::json quantization_request(const Quantization& quantization, const fs::path& links) {
  fs::path folder = quantization.calibration;
  // JSON holds only UTF-8.
  if (!RE2::FullMatch(folder.native(), "(?s).*")) {
    folder = links / "calibration";
    make_link(folder, fs::absolute(quantization.calibration));
  }
  return {{"is_asked_for", quantization.is_asked_for},
          {"precision", quantization.precision},
          {"calibration", folder.native()},
          {"decibels", quantization.decibels},
          {"margin", quantization.margin}};
}

std::optional<QuantizationReport> read_quantization_report(const nlohmann::json& result) {
  if (!result.contains("quantization")) return std::nullopt;
  const nlohmann::json& fields = result.at("quantization");
  QuantizationReport report{.precision = fields.at("precision"),
                            .decibels = fields.at("decibels"),
                            .examples = fields.at("examples"),
                            .held_out = fields.at("held_out"),
                            .without_examples = fields.at("without_examples"),
                            .has_dot_product = fields.at("has_dot_product")};
  for (const auto& each : fields.at("layers")) {
    report.weights.push_back({each.at("name"), each.at("precision"), each.at("bytes"), each.at("float_bytes")});
  }
  return report;
}

void require_budget(const nlohmann::json& result) {
  double shortfall = result.at("shortfall");
  if (shortfall <= 0) return;
  Strings outputs = result.at("mismatches");
  throw BudgetMissed(failure("the bundle misses its error budget, so it was not installed\n  " + join(outputs, "\n  "),
                             "give more examples with --calibrate, or allow more noise with a lower --snr"),
                     shortfall);
}

}  // namespace crosstorch
