#include "cli/quantize.hpp"

#include <re2/re2.h>

#include "os/files.hpp"
#include "spec/request.hpp"

namespace crosstorch {
namespace {

constexpr size_t kMostLayersNamed = 6;

// The size that the weights file would have without quantisation.
std::uintmax_t float_weight_bytes(const QuantizationReport& report, const Deployment& result) {
  std::uintmax_t bytes = result.weight_bytes;
  for (const auto& each : report.weights) bytes += each.float_bytes - each.bytes;
  return bytes;
}

std::string count_of_layers(size_t count) { return fmt::format("{} layer{}", count, count == 1 ? "" : "s"); }

void print_layers(const QuantizationReport& report) {
  std::map<std::string, Strings> layers;
  for (const auto& each : report.weights) layers[each.precision].push_back(each.layer);
  if (layers.empty())
    fmt::print("  the model has no linear layer, convolution or embedding that is worth quantising\n");
  if (auto asked = layers.extract(report.precision)) {
    fmt::print("  {} in {}\n", count_of_layers(asked.mapped().size()), asked.key());
  }
  for (auto& [precision, names] : layers) {
    size_t count = names.size();
    if (count > kMostLayersNamed) {
      names.resize(kMostLayersNamed);
      names.push_back(fmt::format("and {} more", count - kMostLayersNamed));
    }
    fmt::print("  {} {}in {}: {}\n", count_of_layers(count), report.precision.empty() ? "" : "kept ", precision,
               join(names, ", "));
  }
}

void print_other_tensors(const QuantizationReport& report, const Deployment& result) {
  auto bytes = static_cast<double>(result.weight_bytes);
  for (const auto& each : report.weights) bytes -= static_cast<double>(each.bytes);
  if (bytes < 1e5 || bytes < 0.1 * static_cast<double>(result.weight_bytes)) return;
  fmt::print("  {:.1f} MB of other tensors are not quantised\n", bytes / 1e6);
}

std::string describe_speed(const QuantizationReport& report) {
  auto is_integer = [](const QuantizedWeight& each) { return each.precision.starts_with("int"); };
  if (std::ranges::none_of(report.weights, is_integer)) return "will not gain speed: it computes in float32";
  if (report.has_dot_product) return "will gain speed: it has dot product instructions";
  return "will hardly gain speed without dot product instructions, and convolutions may lose some. "
         "A model that computes one row at a time, as in text generation, does gain";
}

void print_examples(const QuantizationReport& report, const Deployment& result) {
  if (result.ran_on.empty()) {
    fmt::print("  the bundle's signal-to-noise ratio was not measured\n");
  } else if (report.held_out > 0) {
    fmt::print("  calibration saw {} examples, and the ratios below are for {} other{}\n", report.examples,
               report.held_out, report.held_out == 1 ? "" : "s");
  }
  if (report.without_examples.empty() || report.precision.empty()) return;
  fmt::print("  without real examples{} the ratios mean little: give some with --calibrate FOLDER\n",
             result.entries.size() > 1 ? " for " + join(report.without_examples, ", ") : "");
}

}  // namespace

void add_quantize_options(Arguments& command, QuantizeFlags& flags) {
  command.optional("--quantize", "int8|int4|float16", flags.precision, "Store the weights at this precision")
      .optional("--calibrate", "FOLDER", flags.calibration,
                "Real inputs for --quantize, one example in each .npy, .npz or image file")
      .optional("--snr", "DB", flags.decibels,
                "The least signal-to-noise ratio of each quantised output (default: 25); layers are kept at a higher "
                "precision to meet it");
}

Quantization quantization_of(const QuantizeFlags& flags, bool has_libtorch) {
  Quantization result{.is_asked_for = !(flags.precision + flags.calibration + flags.decibels).empty(),
                      .precision = flags.precision,
                      .calibration = expand_home(flags.calibration)};
  if (!has({"", "int8", "int4", "float16"}, flags.precision)) {
    throw bad_input(fmt::format("--quantize takes int8, int4 or float16, not '{}'", flags.precision));
  }
  if (!flags.decibels.empty() && !RE2::FullMatch(flags.decibels, R"((\d\d?(?:\.\d*)?))", &result.decibels)) {
    throw bad_input(fmt::format("--snr takes a number of decibels from 0 to 99, not '{}'", flags.decibels));
  }
  if (!flags.calibration.empty() && !fs::is_directory(result.calibration)) {
    throw bad_input(fmt::format("--calibrate takes a folder, and {} {}", flags.calibration,
                                present(result.calibration) ? "is a file" : "does not exist"),
                    "put one example in each file of a folder");
  }
  if (result.is_asked_for && has_libtorch) {
    throw bad_input("--quantize, --calibrate and --snr need the slim runtime, so they cannot go with --libtorch");
  }
  return result;
}

void print_quantization(const QuantizationReport& report, const Deployment& result) {
  fmt::print("{}: the weights shrink from {:.1f} MB to {:.1f} MB, with a budget of {:g} dB\n",
             report.precision.empty() ? "the archive is quantised" : "quantised to " + report.precision,
             static_cast<double>(float_weight_bytes(report, result)) / 1e6,
             static_cast<double>(result.weight_bytes) / 1e6, report.decibels);
  print_layers(report);
  print_other_tensors(report, result);
  fmt::print("  {} {}\n", result.target, describe_speed(report));
  print_examples(report, result);
}

std::string describe_ratio(const OutputComparison& output) {
  return output.decibels ? fmt::format(", with a signal-to-noise ratio of {:.1f} dB", *output.decibels) : "";
}

nlohmann::ordered_json quantization_as_json(const Deployment& result) {
  if (!result.quantization) return nullptr;
  const QuantizationReport& report = *result.quantization;
  nlohmann::ordered_json layers = nlohmann::ordered_json::array();
  for (const auto& each : report.weights) {
    layers.push_back({{"name", each.layer}, {"precision", each.precision}, {"bytes", each.bytes}});
  }
  return {{"float_weight_bytes", float_weight_bytes(report, result)},
          {"calibration_examples", report.examples},
          {"held_out_examples", report.held_out},
          {"layers", layers}};
}

}  // namespace crosstorch
