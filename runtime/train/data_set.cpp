#include "data_set.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "conversion.hpp"

namespace crosstorch::train {
namespace {

// torch's cross_entropy leaves out the examples with this label.
constexpr double kIgnoredLabel = -100;

// As in "float32 [N, 3, 8, 8]".
std::string describe_wanted(const ct_input& input) {
  std::string text = std::string(ct_type_name(input.type)) + " [N";
  for (const ct_dimension& each : std::span(input.shape, input.rank).subspan(1)) {
    text += ", " + std::to_string(each.min);
    if (each.max != each.min) text += each.max == INT64_MAX ? " or more" : " to " + std::to_string(each.max);
  }
  return text + "]";
}

[[noreturn]] void refuse_form(const ExampleFile& file, const ct_input& input, const std::string& help) {
  throw infer::BadInput(file.path() + " is " +
                        infer::describe({file.type(), file.shape().size(), file.shape().data(), nullptr}) + ", but '" +
                        input.name + "' must be " + describe_wanted(input) + (help.empty() ? "" : "\n  help: " + help));
}

void require_file_count(const ct_training& training, std::size_t count) {
  if (count == training.input_count) return;
  std::string message = "the number of files is " + std::to_string(count) + ", but training takes " +
                        std::to_string(training.input_count);
  for (const ct_input& input : std::span(training.inputs, training.input_count)) {
    message += std::string("\n  ") + input.name + ": " + describe_wanted(input);
  }
  throw infer::BadInput(message);
}

// Dimensions of size 1 may be missing from the file, or additional in it. The result is empty if the sizes do not fit.
std::vector<std::int64_t> fitted_shape(const ExampleFile& file, const ct_input& input) {
  std::vector<std::int64_t> shape = {file.count()};
  auto next = file.shape().begin() + 1;
  const auto end = file.shape().end();
  for (const ct_dimension& wanted : std::span(input.shape, input.rank).subspan(1)) {
    while (file.shape().size() > input.rank && wanted.max > 1 && end - next > 1 && *next == 1) ++next;
    const bool is_missing = wanted.max == 1 && (next == end || *next != 1);
    if (!is_missing && next == end) return {};
    shape.push_back(is_missing ? 1 : *next++);
    if (shape.back() < wanted.min || shape.back() > wanted.max) return {};
  }
  return std::all_of(next, end, [](std::int64_t size) { return size == 1; }) ? shape : std::vector<std::int64_t>();
}

// Integers are refused for an input of floats, because they are most likely pixels that have not been scaled.
void require_convertible(const ExampleFile& file, const ct_input& input, bool is_target) {
  if (file.type() == input.type) return;
  const bool is_real = is_float(file.type()) || is_integer(file.type());
  const bool takes_floats = input.type == CT_FLOAT32 || input.type == CT_FLOAT64;
  if (is_real && (is_integer(input.type) || (takes_floats && (is_target || is_float(file.type()))))) return;
  refuse_form(file, input, "convert it with astype, and scale it as the model expects");
}

// What is wrong with a target, or nothing.
std::string objection_to(double value, const ct_training& training) {
  if (training.class_count > 0) {
    const bool is_class = value >= 0 && value < static_cast<double>(training.class_count) && value == std::floor(value);
    if (is_class || value == kIgnoredLabel) return "";
    return "a label must be a whole number in the range 0 to " + std::to_string(training.class_count - 1);
  }
  if (std::string_view(training.loss) == "bce")
    return value >= 0 && value <= 1 ? "" : "a target must be in the range 0 to 1";
  return std::isfinite(value) ? "" : "a target must be finite, or the loss is NaN";
}

template <typename Object>
void check_values(const ExampleFile& file, const Object& object) {
  std::vector<unsigned char> elements(file.example_bytes());
  std::vector<double> values(elements.size() / ct_type_size(file.type()));
  for (std::int64_t example = 0; example < file.count(); ++example) {
    file.read(example, elements.data());
    widen(file.type(), elements.data(), values);
    for (const double value : values) {
      const std::string objection = object(value);
      if (objection.empty()) continue;
      char number[32];
      std::snprintf(number, sizeof number, "%.12g", value);
      throw infer::BadInput(file.path() + " has the value " + number + " in example " + std::to_string(example) +
                            ", but " + objection);
    }
  }
}

}  // namespace

DataSet::DataSet(const ct_training& training, const std::vector<std::string>& paths) {
  require_file_count(training, paths.size());
  const bool has_targets = std::string_view(training.loss) != "model";
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const ExampleFile file(paths[i]);
    const ct_input& input = training.inputs[i];
    const bool is_target = has_targets && i + 1 == paths.size();
    columns_.push_back({file, input.type, fitted_shape(file, input)});
    const bool are_labels = is_target && training.class_count > 0;
    if (columns_.back().shape.empty())
      refuse_form(file, input, are_labels ? "give class numbers, and not one-hot rows" : "");
    require_convertible(file, input, is_target);
    if (file.count() != count()) {
      throw infer::BadInput("the counts of examples differ: " + paths[0] + " has " + std::to_string(count()) +
                            ", and " + paths[i] + " has " + std::to_string(file.count()));
    }
    if (is_target) {
      check_values(file, [&](double value) { return objection_to(value, training); });
    } else if (file.type() != input.type && is_integer(input.type)) {
      const std::string objection = std::string("'") + input.name + "' is " + ct_type_name(input.type);
      check_values(file, [&](double value) { return can_hold(input.type, value) ? "" : objection; });
    }
  }
}

std::vector<infer::Array> DataSet::batch(std::span<const std::int64_t> examples) const {
  std::vector<infer::Array> arrays;
  for (const auto& [file, type, whole_shape] : columns_) {
    std::vector<std::int64_t> shape = whole_shape;
    shape[0] = std::ssize(examples);
    unsigned char* row = arrays.emplace_back(type, shape).bytes.data();
    const std::size_t elements = file.example_bytes() / ct_type_size(file.type());
    std::vector<unsigned char> unconverted(file.type() == type ? 0 : file.example_bytes());
    std::vector<double> values(file.type() == type ? 0 : elements);
    for (const std::int64_t example : examples) {
      file.read(example, values.empty() ? row : unconverted.data());
      widen(file.type(), unconverted.data(), values);
      narrow(values, type, row);
      row += elements * ct_type_size(type);
    }
  }
  return arrays;
}

// It is FNV-1a. Checkpoints hold the result, so it must stay the same in later releases.
std::uint64_t DataSet::fingerprint() const {
  constexpr std::int64_t kSamples = 8;
  std::uint64_t hash = 0xcbf29ce484222325U;
  for (std::int64_t sample = 0; sample < kSamples; ++sample) {
    const std::int64_t example = (count() - 1) * sample / (kSamples - 1);
    for (const infer::Array& array : batch({&example, 1})) {
      for (const unsigned char byte : array.bytes) hash = (hash ^ byte) * 0x100000001b3U;
    }
  }
  return hash;
}

}  // namespace crosstorch::train
