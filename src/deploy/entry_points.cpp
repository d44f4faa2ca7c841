#include "deploy/entry_points.hpp"

#include <re2/re2.h>

#include "deploy/input_checks.hpp"
#include "os/files.hpp"
#include "spec/request.hpp"
#include "spec/version.hpp"

namespace crosstorch {
namespace {

// A file whose own name has a '=' is taken as it is. The name is empty if the word has none.
std::pair<std::string, fs::path> split_entry(const std::string& word) {
  size_t sign = word.find('=');
  if (sign == std::string::npos || present(word) || contains(word.substr(0, sign), "/")) return {"", word};
  return {word.substr(0, sign), expand_home(word.substr(sign + 1))};
}

EntryPoint read_entry_point(const std::string& word, const DataFolders& data) {
  auto [name, file] = split_entry(word);
  if (!name.empty() && !RE2::FullMatch(name, R"([\w.-]+)")) {
    throw bad_input(fmt::format("'{}' cannot name an entry point", name), "use letters, digits, '_', '-' and '.'");
  }
  Model model = read_deployable_model(file, data);
  if (model.format != Model::Format::kExported) return {"forward", file, model};
  if (name.empty()) {
    name = file.stem();
    RE2::GlobalReplace(&name, RE2(R"([^\w.-])", RE2::Latin1), "_");
  }
  return {name, file, model};
}

void add_input(const std::string& word, std::vector<EntryPoint>& entries) {
  auto [name, file] = split_entry(word);
  auto entry = name.empty() ? entries.begin() : std::ranges::find(entries, name, &EntryPoint::name);
  if (entry == entries.end()) {
    Strings names;
    for (const auto& each : entries) names.push_back(each.name);
    throw bad_input(fmt::format("--input {} names no entry point", word), suggest(name, names));
  }
  entry->inputs.push_back(file);
}

}  // namespace

std::vector<EntryPoint> read_entry_points(const Strings& models, const Strings& inputs, const DataFolders& data) {
  std::vector<EntryPoint> entries;
  for (const auto& word : models) {
    EntryPoint entry = read_entry_point(word, data);
    if (models.size() > 1 && entry.model.format != Model::Format::kExported) {
      throw bad_input(fmt::format("{} is TorchScript, and only .pt2 files can be entry points", entry.file),
                      "deploy it alone, or export it with torch.export");
    }
    if (std::ranges::count(entries, entry.name, &EntryPoint::name) != 0) {
      throw bad_input(fmt::format("two entry points have the name '{}'", entry.name), "name each as ENTRY=FILE");
    }
    entries.push_back(std::move(entry));
  }
  for (const auto& word : inputs) add_input(word, entries);
  for (const auto& entry : entries) check_inputs(entry.model, entry.inputs);
  return entries;
}

Model combined_model(const std::vector<EntryPoint>& entries) {
  Model model = entries.front().model;
  for (const auto& entry : entries) {
    model.operators.insert(entry.model.operators.begin(), entry.model.operators.end());
    if (is_older(model.torch_version, entry.model.torch_version)) model.torch_version = entry.model.torch_version;
  }
  return model;
}

}  // namespace crosstorch
