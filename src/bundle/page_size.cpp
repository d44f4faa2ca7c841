#include "bundle/page_size.hpp"

#include "binary/elf.hpp"

namespace crosstorch {

std::string page_size_problem(const ArchiveEntries& entries, std::uint64_t page_size) {
  Strings names;
  for (const auto& [path, entry] : entries) {
    auto binary = entry.file.empty() || page_size == 0 ? std::nullopt : read_elf(entry.file);
    if (binary && binary->loadable && binary->page_size < page_size) names.push_back(fs::path(path).filename());
  }
  if (names.empty()) return "";
  std::string subject =
      names.size() == 1 ? names[0] + " does" : fmt::format("{} and {} more do", names[0], names.size() - 1);
  return fmt::format("{} not load on a kernel with {} KB pages", subject, page_size / 1024);
}

}  // namespace crosstorch
