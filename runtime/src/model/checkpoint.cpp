#include "model/checkpoint.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "model/safetensors.hpp"

namespace crosstorch::runtime {
namespace {

constexpr int kCheckpointVersion = 1;

std::vector<NamedTensor> weights_of(const Instance& instance) {
  std::vector<NamedTensor> tensors;
  for (const compiled::SavedName& each : compiled::kModel.training->names) {
    if (each.is_in_weights)
      tensors.push_back({each.name, &compiled::kModel.tensors[each.tensor], instance.state(each.tensor)});
  }
  return tensors;
}

std::vector<NamedTensor> checkpoint_of(const Instance& instance, TrainingState& state) {
  const compiled::Training& training = *compiled::kModel.training;
  state.create_moments();
  std::vector<NamedTensor> tensors = weights_of(instance);
  for (const compiled::SavedName& each : training.names) {
    const compiled::StoredTensor* layout = &compiled::kModel.tensors[each.tensor];
    const std::string name = each.name;
    if (!each.is_in_weights) tensors.push_back({"state/" + name, layout, instance.state(each.tensor)});
    const std::size_t place =
        std::find(training.parameters.begin(), training.parameters.end(), each.tensor) - training.parameters.begin();
    if (place >= state.moments.size() || name != layout->name) continue;
    tensors.push_back({"exp_avg/" + name, layout, reinterpret_cast<std::byte*>(state.moments[place].mean.data())});
    tensors.push_back({"exp_avg_sq/" + name, layout, reinterpret_cast<std::byte*>(state.moments[place].square.data())});
  }
  return tensors;
}

std::string frozen_checksum() {
  std::uint64_t sum = 0;
  for (const compiled::FrozenTensor& each : compiled::kModel.training->frozen) sum += each.checksum;
  return std::to_string(sum);
}

std::string describe_form(const std::string& type, std::span<const std::int64_t> shape) {
  std::string sizes;
  for (const std::int64_t size : shape) sizes += (sizes.empty() ? "" : ", ") + std::to_string(size);
  return type + " [" + sizes + "]";
}

class SavedFile {
 public:
  explicit SavedFile(const std::string& path) : path_(path), file_(path) {
    if (is_checkpoint() && number<int>("version") > kCheckpointVersion) {
      throw Error(Cause::kUnsupported, path + " is a checkpoint of format " + text("version") +
                                           ", and this release reads format " + std::to_string(kCheckpointVersion) +
                                           "\n  help: deploy the model again with a newer crosstorch");
    }
  }

  bool is_checkpoint() const { return text("crosstorch") == "checkpoint"; }

  std::string text(const std::string& key) const {
    const auto found = file_.metadata.find(key);
    return found == file_.metadata.end() ? "" : found->second;
  }

  template <typename Number>
  Number number(const std::string& key) const {
    const std::string digits = text(key);
    Number value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc() || *end != '\0' || digits[0] == '-') refuse("its " + key + " is '" + digits + "'");
    return value;
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    throw Error(Cause::kBadFile, path_ + " does not fit the model: " + reason);
  }

  void copy_to(const std::vector<NamedTensor>& wanted) const {
    // Tied tensors have one address, and any of their names will do.
    std::map<const std::byte*, std::span<const std::byte>> sources;
    for (const NamedTensor& tensor : wanted) {
      if (!file_.tensors.contains(tensor.name)) continue;
      const std::span<const std::byte> bytes = checked_bytes(tensor);
      const auto [first, is_new] = sources.emplace(tensor.data, bytes);
      if (!is_new && !std::ranges::equal(first->second, bytes))
        refuse(tensor.name + " differs from a tensor that it is tied to");
    }
    for (const NamedTensor& tensor : wanted) {
      if (!sources.contains(tensor.data)) refuse("it lacks the tensor " + tensor.name);
    }
    for (const auto& [name, tensor] : file_.tensors) {
      if (std::ranges::find(wanted, name, &NamedTensor::name) == wanted.end()) check_other(name, tensor);
    }
    for (const NamedTensor& tensor : wanted) copy_from_row_major(sources[tensor.data], tensor);
  }

 private:
  std::span<const std::byte> checked_bytes(const NamedTensor& tensor) const {
    const SafetensorsFile::Tensor& found = file_.tensors.at(tensor.name);
    const std::string form = describe_form(found.type, found.shape);
    const std::string expected = describe_form(safetensors_type(tensor.layout->type), tensor.layout->sizes);
    if (form != expected) refuse(tensor.name + " is " + form + ", and must be " + expected);
    if (found.bytes.size() != tensor.layout->bytes) refuse(tensor.name + " has the wrong number of bytes");
    return found.bytes;
  }

  // A whole state_dict also has the frozen tensors. They are compiled into the model, so they must not have changed.
  void check_other(const std::string& name, const SafetensorsFile::Tensor& tensor) const {
    if (is_checkpoint() && name.find('/') != std::string::npos) return;
    for (const compiled::FrozenTensor& frozen : compiled::kModel.training->frozen) {
      if (name != frozen.name) continue;
      if (adler32(tensor.bytes) == frozen.checksum) return;
      refuse(name + " differs from the deployed one, which is frozen\n  help: deploy with that name in --trainable");
    }
    refuse("the model has no tensor " + name);
  }

  static std::uint32_t adler32(std::span<const std::byte> bytes) {
    constexpr std::uint64_t kModulus = 65521;
    constexpr std::size_t kBlock = 1 << 20;
    std::uint64_t sum = 1;
    std::uint64_t sum_of_sums = 0;
    for (std::size_t first = 0; first < bytes.size(); first += kBlock) {
      for (const std::byte each : bytes.subspan(first, std::min(kBlock, bytes.size() - first))) {
        sum += std::to_integer<std::uint64_t>(each);
        sum_of_sums += sum;
      }
      sum %= kModulus;
      sum_of_sums %= kModulus;
    }
    return static_cast<std::uint32_t>(sum_of_sums << 16 | sum);
  }

  const std::string& path_;
  SafetensorsFile file_;
};

}  // namespace

// transformers refuses a file whose metadata lacks the format "pt".
void save_weights(const Instance& instance, const std::string& path) {
  write_safetensors(path, {{"crosstorch", "weights"}, {"format", "pt"}}, weights_of(instance));
}

void save_checkpoint(const Instance& instance, TrainingState& state, const std::string& path, const std::string& note) {
  const Metadata metadata = {{"crosstorch", "checkpoint"},
                             {"version", std::to_string(kCheckpointVersion)},
                             {"optimizer", compiled::kModel.training->optimizer},
                             {"frozen", frozen_checksum()},
                             {"seed", std::to_string(state.seed)},
                             {"steps", std::to_string(state.steps)},
                             {"note", note}};
  write_safetensors(path, metadata, checkpoint_of(instance, state));
}

void load_weights(Instance& instance, const std::string& path) { SavedFile(path).copy_to(weights_of(instance)); }

std::string load_checkpoint(Instance& instance, TrainingState& state, const std::string& path) {
  const SavedFile file(path);
  if (!file.is_checkpoint()) throw Error(Cause::kBadFile, path + " is not a checkpoint: it has no optimiser's state");
  const std::string optimizer = compiled::kModel.training->optimizer;
  if (file.text("optimizer") != optimizer)
    file.refuse("it is for " + file.text("optimizer") + ", and not " + optimizer);
  if (file.text("frozen") != frozen_checksum()) file.refuse("it was made with other frozen weights");
  const auto seed = file.number<std::uint64_t>("seed");
  const auto steps = file.number<std::int64_t>("steps");
  std::string note = file.text("note");
  file.copy_to(checkpoint_of(instance, state));
  state.seed = seed;
  state.steps = steps;
  return note;
}

}  // namespace crosstorch::runtime
