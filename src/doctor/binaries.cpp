#include "doctor/binaries.hpp"

#include <set>

#include "doctor/collection.hpp"
#include "os/tree.hpp"
#include "spec/version.hpp"

namespace crosstorch::doctor {
namespace {

using BinaryForm = InspectedFile::Form;
// File or library names, grouped by a property that they share.
using Groups = std::map<std::string, Strings>;

struct BinaryChecker {
  const Collection& binaries;
  const std::optional<Device>& device;
  const Systems& systems;
  Report& result;

  template <typename Traits>
  Groups group(const Traits& traits_of) const {
    Groups groups;
    for (const auto& binary : binaries.all()) {
      for (const auto& trait : Strings{traits_of(binary)}) {
        Strings& files = groups[trait];
        if (files.empty() || files.back() != binaries.name_of(binary)) files.push_back(binaries.name_of(binary));
      }
    }
    groups.erase("");
    return groups;
  }

  // A finding with the same id and fix as the previous one is added to it as another line.
  void report(const std::string& id, const Strings& files, const std::string& found, const std::string& fix) const {
    std::vector<Finding>& findings = result.findings;
    std::string line = some_of(files) + ": " + found;
    if (findings.empty() || findings.back().id != id || findings.back().fix != fix)
      return findings.push_back({id, line, fix});
    findings.back().found += "\n" + line;
  }

  void add_fact(const std::string& name, const Groups& groups) const {
    Strings traits;
    for (const auto& [trait, files] : groups) traits.push_back(trait);
    if (!traits.empty()) result.facts.push_back({name, some_of(traits, 20)});
  }

  std::string rebuild_advice() const {
    return fmt::format("build it with the toolchain file of an SDK from crosstorch build {}",
                       device ? device->target.name : "TARGET");
  }
};

std::string most_common(const Groups& groups) {
  auto largest = std::ranges::max_element(groups, {}, [](const auto& entry) { return entry.second.size(); });
  return largest == groups.end() ? "" : largest->first;
}

std::string libc_family_of(const InspectedFile& binary, const Systems& systems) {
  Strings markers = binary.elf.needed;
  markers.push_back(binary.elf.interpreter);
  for (const auto& [library, versions] : binary.elf.needed_versions) append(markers, versions);
  for (const auto& libc_family : systems.libc_families) {
    auto is_mark = [&](const std::string& marker) { return any_glob_matches(libc_family.marks, marker); };
    if (std::ranges::any_of(markers, is_mark)) return libc_family.name;
  }
  return {};
}

// Missing libraries are reported only for binaries that match the CPU and the system of the device.
bool fits_device(const BinaryChecker& c, const InspectedFile& binary) {
  if (!c.device || binary.elf.arch != c.device->target.arch) return false;
  std::string libc_family = libc_family_of(binary, c.systems);
  return libc_family.empty() || !c.device->libc_family || libc_family == c.device->libc_family->name;
}

void check_forms(const BinaryChecker& c) {
  auto of_form = [&](BinaryForm form) {
    return c.group([&](const InspectedFile& b) { return b.form == form ? b.summary : ""; });
  };
  for (const auto& [summary, files] : of_form(BinaryForm::kDamaged)) {
    c.result.findings.push_back(damaged_file(some_of(files) + ": " + summary));
  }
  for (const auto& [summary, files] : of_form(BinaryForm::kForeign)) {
    if (!c.device) throw bad_input(fmt::format("{}: {}", some_of(files), summary), "doctor checks ELF binaries only");
    c.report("wrong-system", files, fmt::format("{}; {} takes ELF", summary, c.device->target.name),
             c.rebuild_advice());
  }
}

void check_architecture(const BinaryChecker& c) {
  Groups groups = c.group([](const InspectedFile& binary) { return binary.arches; });
  c.add_fact("architecture", groups);
  std::string wanted = c.device ? c.device->target.arch : most_common(groups);
  for (const auto& [arch, files] : groups) {
    if (arch == wanted) continue;
    c.report("libtorch-wrong-architecture", files,
             fmt::format("code for {}, but {} {}", arch, c.device ? c.device->target.name + " is" : "the rest is for",
                         wanted),
             fmt::format("get its build for {}, or {}", wanted, c.rebuild_advice()));
  }
}

void check_libc_family(const BinaryChecker& c) {
  Groups groups = c.group([&](const InspectedFile& binary) { return libc_family_of(binary, c.systems); });
  c.add_fact("system", groups);
  if (!c.device || !c.device->libc_family) return;
  for (const auto& [libc_family, files] : groups) {
    if (libc_family == c.device->libc_family->name) continue;
    c.report("wrong-system", files,
             fmt::format("built for {}, but {} is {}", libc_family, c.device->target.name, c.device->libc_family->name),
             c.rebuild_advice());
  }
}

// The newest symbol version of each series that the binary needs from libraries outside the collection.
StringMap newest_needs(const BinaryChecker& c, const InspectedFile& binary) {
  StringMap needs;
  for (const auto& [library, versions] : binary.elf.needed_versions) {
    if (c.binaries.provider(binary, library) != nullptr) continue;
    for (const auto& version : versions) note_version(version, c.systems, needs);
  }
  return needs;
}

void check_series(const BinaryChecker& c, const VersionSeries& series, const StringMap& needs) {
  if (!c.device || !c.device->newest.contains(series.prefix)) return;
  const std::string& offered = c.device->newest.at(series.prefix);
  Groups too_new = c.group([&](const InspectedFile& binary) {
    return std::is_gt(compare_versions(newest_needs(c, binary)[series.prefix], offered)) ? series.id : "";
  });
  for (const auto& [id, files] : too_new) {
    c.report(
        id, files,
        fmt::format("needs {0}{1}, but {2} has up to {0}{3}", series.prefix, needs.at(series.prefix), c.device->name,
                    offered),
        expand(series.fix, {{"distributions", distributions_with(needs, c.systems)}, {"rebuild", c.rebuild_advice()}}));
  }
}

void check_runtime_versions(const BinaryChecker& c) {
  StringMap needs;
  for (const auto& binary : c.binaries.all()) {
    for (const auto& [prefix, number] : newest_needs(c, binary)) note_version(prefix + number, c.systems, needs);
  }
  if (needs.empty()) return;
  Groups versions;
  for (const auto& [prefix, number] : needs) versions[prefix + number];
  c.add_fact("versions", versions);
  c.result.facts.push_back({"runs on", distributions_with(needs, c.systems)});
  for (const auto& series : c.systems.series) check_series(c, series, needs);
}

// The needed versions that a found library does not define. check_series covers the series of the device's libraries.
Strings undefined_versions(const BinaryChecker& c, const InspectedFile& binary) {
  Strings lacking;
  for (const auto& [name, versions] : binary.elf.needed_versions) {
    const InspectedFile* own = c.binaries.provider(binary, name);
    auto file = own == nullptr && fits_device(c, binary) ? c.device->find(name, binary.elf) : std::nullopt;
    auto library = file ? read_elf(*file) : std::nullopt;
    if (own != nullptr && own->form == BinaryForm::kElf) library = own->elf;
    if (!library) continue;
    std::set<std::string> defined(library->defined_versions.begin(), library->defined_versions.end());
    for (const auto& version : versions) {
      StringMap unused;
      if (defined.contains(version) || (file && note_version(version, c.systems, unused) != nullptr)) continue;
      lacking.push_back(fmt::format("needs {}, which {} does not define", version, file ? *file : own->path));
      break;
    }
  }
  return lacking;
}

void check_symbol_versions(const BinaryChecker& c) {
  for (const auto& [found, files] :
       c.group([&](const InspectedFile& binary) { return undefined_versions(c, binary); })) {
    c.report("symbol-version-missing", files, found,
             "use the copy of the library that it was linked with, or link it again");
  }
}

void check_string_abi(const BinaryChecker& c) {
  Groups groups = c.group([](const InspectedFile& binary) { return binary.string_abi; });
  c.add_fact("string ABI", groups);
  std::string wanted = c.device && !c.device->string_abi.empty() ? c.device->string_abi : most_common(groups);
  std::string flag = wanted == "libc++" ? "-stdlib=libc++"
                                        : fmt::format("libstdc++ and -D_GLIBCXX_USE_CXX11_ABI={:d}", wanted == "cxx11");
  for (const auto& [abi, files] : groups) {
    if (abi == wanted) continue;
    c.report("cxx11-abi-mismatch", files,
             fmt::format("std::string has the {} ABI, but {} has {}; functions that take a string will not link", abi,
                         c.device ? c.device->name : "the rest", wanted),
             fmt::format("get its {} build, or compile it with {}", wanted, flag));
  }
}

Strings outside_needs(const BinaryChecker& c, const InspectedFile& binary) {
  Strings names = binary.elf.needed;
  std::erase_if(names, [&](const std::string& name) { return c.binaries.provider(binary, name) != nullptr; });
  return names;
}

Strings missing_libraries(const BinaryChecker& c, const InspectedFile& binary) {
  if (!fits_device(c, binary)) return {};
  Strings names = outside_needs(c, binary);
  if (!binary.elf.interpreter.empty()) names.push_back(binary.elf.interpreter);
  std::erase_if(names, [&](const std::string& name) {
    if (!c.device->sysroot.empty()) return c.device->find(name, binary.elf).has_value();
    const auto& libc_family = c.device->libc_family;
    return !libc_family || any_glob_matches(libc_family->c_library, name) ||
           any_glob_matches(libc_family->libraries, name);
  });
  return names;
}

void check_libraries(const BinaryChecker& c) {
  c.add_fact("loads", c.group([&](const InspectedFile& binary) { return outside_needs(c, binary); }));
  Groups missing = c.group([&](const InspectedFile& binary) { return missing_libraries(c, binary); });
  Groups by_user;
  for (const auto& [library, files] : missing) by_user[some_of(files)].push_back(library);
  for (const auto& [files, libraries] : by_user) {
    c.report("shared-library-not-found", {files}, "misses " + some_of(libraries, 20),
             std::string(
                 "install them on the device, or ship them beside the binary and link it with -Wl,-rpath,'$ORIGIN'") +
                 (c.device->sysroot.empty() ? "; if they come from an SDK, check with --sdk" : ""));
  }
}

void check_pages(const BinaryChecker& c) {
  for (const auto& rule : c.systems.pages) {
    Groups small = c.group([&](const InspectedFile& binary) {
      const ElfFile& elf = binary.elf;
      bool too_small = elf.arch == rule.arch && elf.loadable && elf.page_size > 0 && elf.page_size < rule.size;
      return too_small ? std::to_string(elf.page_size) : "";
    });
    std::string other_way = find_arch(rule.arch).page_help;
    if (!other_way.empty()) other_way.insert(0, "; or ");
    for (const auto& [size, files] : small) {
      c.report("page-alignment", files,
               fmt::format("segments are aligned to {} bytes, and do not load on a kernel with {} KB pages ({})", size,
                           rule.size / 1024, rule.used_by),
               fmt::format("link it again with -Wl,-z,max-page-size={} or more{}", rule.size, other_way));
    }
  }
}

Report examine(Collection& binaries, Report result, const std::optional<Device>& device, const Systems& systems) {
  binaries.add_needed_libraries();
  if (device) result.against = device->name;
  for (auto check : {check_forms, check_architecture, check_libc_family, check_runtime_versions, check_symbol_versions,
                     check_string_abi, check_libraries, check_pages}) {
    check({binaries, device, systems, result});
  }
  return result;
}

std::optional<InspectedFile> read_member(const fs::path& path) {
  if (!fs::is_regular_file(fs::symlink_status(path))) return std::nullopt;
  if (fs::is_empty(path) && any_glob_matches({"lib*.so", "lib*.so.*"}, path.filename().native())) {
    return InspectedFile{path, BinaryForm::kDamaged, "an empty file"};
  }
  return inspect_file(path);
}

}  // namespace

Report examine_binary(const InspectedFile& binary, const std::optional<Device>& device, const Systems& systems) {
  InspectedFile subject = binary;
  subject.path = fs::canonical(binary.path);
  Collection binaries(subject.path.parent_path(), systems);
  binaries.add(subject);
  return examine(binaries, {.kind = "binary", .summary = binary.summary}, device, systems);
}

Report examine_folder(const fs::path& folder, const std::optional<Device>& device, const Systems& systems) {
  fs::path root = fs::canonical(folder);
  Collection binaries(root, systems);
  std::vector<InspectedFile> foreign;
  for (const auto& path : list_tree(root)) {
    binaries.add_to_search(root / path);
    auto binary = read_member(root / path);
    if (binary && binary->form == BinaryForm::kForeign) foreign.push_back(*binary);
    if (binary && binary->form != BinaryForm::kForeign) binaries.add(*binary);
  }
  // In a folder with ELF files, binaries for other systems are ignored. They are a package's spare launchers or
  // bitcode.
  if (!binaries.all().empty()) foreign.clear();
  for (const auto& binary : foreign) binaries.add(binary);
  if (binaries.all().empty()) {
    throw bad_input(fmt::format("{} is not a checkout that doctor knows, and holds no binary", folder),
                    "name the top of a checkout, a folder of libraries, a binary or a model file");
  }
  size_t count = binaries.all().size();
  std::string summary = fmt::format("a folder with {} {}", count, count == 1 ? "binary" : "binaries");
  return examine(binaries, {.kind = "folder", .summary = summary}, device, systems);
}

}  // namespace crosstorch::doctor
