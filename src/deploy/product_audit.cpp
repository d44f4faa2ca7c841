#include "deploy/product_audit.hpp"

#include "binary/elf.hpp"
#include "binary/macho.hpp"
#include "os/tree.hpp"

namespace crosstorch {
namespace {

constexpr std::uint64_t kLargestPage = 16384;

Strings flaws_of_binary(const fs::path& file, const Manifest& sdk) {
  Strings flaws;
  Strings needed;
  if (auto elf = read_elf(file)) {
    needed = elf->needed;
    if (elf->page_size < kLargestPage) flaws.emplace_back("does not load with 16 KB pages");
  } else if (auto macho = read_macho(file, sdk.target.arch)) {
    needed = macho->needed;
    if (!macho->signature_flaw.empty()) flaws.push_back(macho->signature_flaw);
  }
  for (const auto& name : needed) {
    if (!has(sdk.from_device, name) && !is_apple_system_library(name)) flaws.push_back("needs " + name);
  }
  return flaws;
}

}  // namespace

void audit_product(const fs::path& folder, const Sdk& sdk) {
  for (const auto& path : list_tree(folder)) {
    Strings flaws = flaws_of_binary(folder / path, sdk.manifest);
    if (flaws.empty()) continue;
    throw failure(fmt::format("{} {}, so it was not installed", path, join(flaws, " and ")),
                  "check the link_flags of the target file");
  }
}

}  // namespace crosstorch
