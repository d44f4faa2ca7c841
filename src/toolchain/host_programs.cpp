#include "toolchain/host_programs.hpp"

#include <re2/re2.h>
#include <unistd.h>

#include "os/machine.hpp"
#include "os/process.hpp"
#include "spec/version.hpp"

namespace crosstorch {
namespace {

constexpr std::string_view kClangxx = "clang++";
// Every project that crosstorch itself has accepts this release.
constexpr const char* kRecentCmake = "3.24";

// The programs in the order of the folders. A program that several names lead to is listed once, under the first.
std::vector<fs::path> distinct_programs(const Strings& folders,
                                        const std::function<Strings(const fs::path&)>& names_in) {
  std::vector<fs::path> programs;
  Strings seen;
  for (const fs::path folder : folders) {
    for (const auto& name : names_in(folder)) {
      std::error_code error;
      fs::path real = fs::canonical(folder / name, error);
      if (error || access(real.c_str(), X_OK) != 0 || fs::is_directory(real) || has(seen, real.native())) continue;
      seen.push_back(real);
      programs.push_back(fs::absolute(folder / name));
    }
  }
  return programs;
}

// Empty if the program does not run, or is not the one that its name says.
std::string ask_version(const fs::path& program, const std::string& name) {
  std::string version;
  try {
    ProcessResult result = capture({{program, "--version"}});
    if (result.ok()) RE2::PartialMatch(result.output, name + R"( version (\d+(?:\.\d+)*))", &version);
  } catch (const Error&) {
    return "";
  }
  return version;
}

std::vector<HostProgram> newest_first(const std::vector<fs::path>& paths, const std::string& name) {
  std::vector<HostProgram> programs;
  for (const auto& path : paths) {
    std::string version = ask_version(path, name);
    if (version.empty()) continue;
    auto older =
        std::ranges::find_if(programs, [&](const HostProgram& each) { return is_older(each.version, version); });
    programs.insert(older, {path, version});
  }
  return programs;
}

// The numbered names come first, because they stay valid when the machine's default changes.
Strings clang_names(const fs::path& folder) {
  Strings names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::string name = entry->path().filename();
    if (name.starts_with(kClangxx) && RE2::FullMatch(llvm_suffix_of(name), R"((-\d+)?)")) names.push_back(name);
  }
  std::ranges::sort(names, std::greater());
  return names;
}

std::vector<fs::path> cmake_programs(const Strings& folders) {
  return distinct_programs(folders, [](const fs::path&) { return Strings{"cmake"}; });
}

}  // namespace

Strings program_folders() {
  return split(clean_environment().at("PATH") + ":" + environment_variable("PATH").value_or(""), ":");
}

std::vector<HostProgram> find_clangs(const Strings& folders) {
  return newest_first(distinct_programs(folders, clang_names), "clang");
}

fs::path choose_clang(const Strings& folders, const HostRules& rules) {
  std::string suffix = rules.usual_clang.empty() ? "" : "-" + rules.usual_clang;
  auto usual = find_program(std::string(kClangxx) + suffix, join(folders, ":"));
  if (usual || rules.oldest_clang.empty()) return usual.value_or("");
  std::vector<HostProgram> all = find_clangs(folders);
  for (const auto& each : all) {
    if (!rules.usual_clang.empty() && in_series(each.version, rules.usual_clang)) return each.path;
  }
  return all.empty() || is_older(all.front().version, rules.oldest_clang) ? "" : all.front().path;
}

std::string llvm_suffix_of(const fs::path& clangxx) {
  std::string name = clangxx.filename();
  return name.substr(std::min(name.size(), kClangxx.size()));
}

std::vector<HostProgram> find_cmakes(const Strings& folders) { return newest_first(cmake_programs(folders), "cmake"); }

fs::path choose_cmake(const Strings& folders, const std::string& range) {
  std::vector<fs::path> programs = cmake_programs(folders);
  if (programs.size() == 1 && range.empty()) return programs.front();
  for (const auto& program : programs) {
    std::string version = ask_version(program, "cmake");
    if (!version.empty() && !is_older(version, kRecentCmake) && in_range(version, range)) return program;
  }
  for (const auto& each : newest_first(programs, "cmake")) {
    if (in_range(each.version, range)) return each.path;
  }
  return {};
}

}  // namespace crosstorch
