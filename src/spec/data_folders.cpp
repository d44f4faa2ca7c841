#include "spec/data_folders.hpp"

#include "os/files.hpp"
#include "os/machine.hpp"

namespace crosstorch {

DataFolders DataFolders::standard() {
  std::vector<fs::path> folders;
  for (const auto& folder : split(environment_variable("CROSSTORCH_DATA").value_or(""), ":")) {
    if (!fs::is_directory(folder)) throw bad_input(fmt::format("CROSSTORCH_DATA names {}, which is no folder", folder));
    folders.push_back(fs::absolute(folder));
  }
  fs::path home = own_executable().parent_path();
  for (const fs::path& own : {home / "crosstorch-data", home.parent_path() / "share/crosstorch"}) {
    if (!fs::is_directory(own / "recipes")) continue;
    folders.push_back(own);
    break;
  }
  return DataFolders(folders);
}

std::optional<fs::path> DataFolders::find(const fs::path& relative) const {
  for (const auto& folder : folders_) {
    if (fs::exists(folder / relative)) return folder / relative;
  }
  return std::nullopt;
}

fs::path DataFolders::require(const fs::path& relative) const {
  if (auto path = find(relative)) return *path;
  throw failure(fmt::format("crosstorch's data has no {}", relative),
                "use the program in its build folder, or install it with cmake --install");
}

Strings DataFolders::list(const fs::path& relative) const {
  Strings names;
  for (const auto& folder : folders_) append(names, list_folder(folder / relative));
  std::erase_if(names, [](const std::string& name) { return name.starts_with('.'); });
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::string DataFolders::fill_template(const std::string& name, const StringMap& values) const {
  return fill_names(read_file(require(fs::path("templates") / name)), values);
}

std::string fill_names(std::string text, const StringMap& values) {
  // The text is scanned once, so that an @name@ inside a value stays as it is.
  for (size_t at = 0; (at = text.find('@', at)) != std::string::npos;) {
    size_t end = text.find('@', at + 1);
    auto value = values.find(text.substr(at + 1, end - at - 1));
    bool known = end != std::string::npos && value != values.end();
    if (known) text.replace(at, end - at + 1, value->second);
    at += known ? value->second.size() : 1;
  }
  return text;
}

}  // namespace crosstorch
