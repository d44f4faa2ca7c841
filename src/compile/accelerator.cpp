#include "compile/accelerator.hpp"

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <set>

#include "compile/batches.hpp"
#include "compile/debug_info.hpp"
#include "compile/launcher.hpp"
#include "os/files.hpp"
#include "os/machine.hpp"
#include "os/process.hpp"
#include "os/tree.hpp"

namespace crosstorch {
namespace {

constexpr int kJobsPerWorker = 4;
// A compiler makes millions of small allocations. Huge pages and longer free lists speed it up, and change no object.
constexpr const char* kMallocTuning =
    "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x2000000:glibc.malloc.tcache_count=1000";

using SourcesByObject = StringMap;

// Groups the files that can share a translation unit: those with the same folder, CMake target, flags and compile
// group. Generated files are left out, because they may not exist yet.
std::map<std::string, SourcesByObject> batchable_files(const fs::path& tree, const LaunchRules& rules) {
  Strings listed = split(read_file(tree / "src.files"), "\n");
  std::set<std::string> unpacked(listed.begin(), listed.end());
  std::map<std::string, SourcesByObject> families;
  for (const auto& entry : nlohmann::json::parse(read_file(tree / "build/compile_commands.json"))) {
    fs::path file = fs::path(entry.at("file").get<std::string>()).lexically_normal();
    std::string source = file.lexically_relative(tree);
    CompileGroup group = rules.group_of(source);
    if (group.batch < 2 || !has({".cc", ".cpp"}, file.extension().native()) ||
        !unpacked.contains(file.lexically_relative(tree / "src")))
      continue;
    Strings words = split(entry.at("command").get<std::string>(), " ");
    fs::path folder = fs::path(entry.at("directory").get<std::string>()).lexically_relative(tree / "build");
    fs::path object = (folder / value_after(words, "-o")).lexically_normal();
    families[join({object.parent_path(), group.name, join(shared_flags(words), " ")}, "\n")][object] = source;
  }
  return families;
}

void add_batches(const fs::path& tree, const SourcesByObject& family, LaunchRules& rules) {
  CompileGroup group = rules.group_of(family.begin()->second);
  StringPairs files(family.begin(), family.end());
  std::vector<SourceTraits> traits;
  for (const auto& [object, source] : files) traits.push_back(traits_of(read_file(tree / source), group.harmless));
  for (const auto& indices : form_batches(traits, group.batch)) {
    Batch& batch = rules.batches.emplace_back();
    for (size_t index : indices) {
      batch.objects.push_back(files[index].first);
      batch.sources.push_back(files[index].second);
      batch.macros.push_back(traits[index].macros);
    }
  }
}

// ccache gets the user's own settings, because they name its remote storage.
void use_ccache(LaunchRules& rules) {
  auto program = find_host_program("ccache");
  if (!program || environment_variable("CCACHE_DISABLE")) return;
  rules.ccache = *program;
  for (const auto& [name, value] : caller_environment()) {
    if (name.starts_with("CCACHE_") || has({"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"}, name))
      rules.environment[name] = value;
  }
  rules.environment["CCACHE_DEPEND"] = "1";
  // The compiler is a script, so its modification time does not identify the real compiler.
  if (rules.is_gcc)
    rules.environment.insert({{"CCACHE_COMPILERTYPE", "gcc"}, {"CCACHE_COMPILERCHECK", "%compiler% --version"}});
  rules.environment["CCACHE_SLOPPINESS"] = "pch_defines,time_macros,include_file_mtime,include_file_ctime";
}

// Returns how many jobs the workers take.
int use_workers(const Strings& workers, const fs::path& tree, LaunchRules& rules) {
  if (workers.empty()) return 0;
  auto program = find_host_program("distcc");
  if (!program) throw failure("--workers needs distcc", "sudo apt-get install distcc");
  rules.distcc = *program;
  int jobs = 0;
  std::string hosts = fmt::format("--randomize --localslots_cpp={}", rules.local_jobs);
  for (const auto& worker : workers) {
    std::string host = contains(worker, "/") ? worker : fmt::format("{}/{}", worker, kJobsPerWorker);
    jobs += static_cast<int>(std::clamp(std::strtol(host.c_str() + host.rfind('/') + 1, nullptr, 10), 1L, 1024L));
    hosts += " " + host + ",lzo";
  }
  make_empty_folder(accelerator_folder(tree) / "distcc");
  rules.environment.insert({{"DISTCC_HOSTS", hosts},
                            {"DISTCC_DIR", accelerator_folder(tree) / "distcc"},
                            {"DISTCC_FALLBACK", "0"},
                            {"DISTCC_NO_REWRITE_CROSS", "1"}});
  return jobs;
}

}  // namespace

// The launcher is a copy of this program, so that the command lines stay the same when the program is moved or rebuilt.
Strings install_launcher(const fs::path& tree) {
  copy_entry(own_executable(), accelerator_folder(tree) / "crosstorch");
  // The program of the wheel loads its libraries from this folder beside it.
  constexpr const char* kOwnLibraries = "crosstorch-libraries";
  make_link(accelerator_folder(tree) / kOwnLibraries, own_executable().parent_path() / kOwnLibraries);
  return {accelerator_folder(tree) / "crosstorch", kLaunchCommand, tree};
}

int prepare_accelerator(const fs::path& tree, const Step& step, bool is_gcc, const Strings& workers, int local_jobs) {
  const ProviderRecipe& provider_recipe = step.recipe;
  fs::path folder = accelerator_folder(tree);
  LaunchRules rules{.groups = provider_recipe.source().groups,
                    .is_gcc = is_gcc,
                    .local_jobs = local_jobs,
                    .last_flags = profile_flags(step, tree)};
  // GCC knows -Oz only from release 12.
  for (auto& group : rules.groups) std::ranges::replace(group.flags, "-Oz", rules.is_gcc ? "-Os" : "-Oz");
  if (std::ranges::any_of(rules.groups, [](const CompileGroup& group) { return group.batch > 1; })) {
    for (const auto& [common_settings, family] : batchable_files(tree, rules)) add_batches(tree, family, rules);
  }
  for (const auto& record : load_records(tree)) {
    if (record.result != "header" && record.key != rules.object_key(record.object, record.source)) {
      fs::remove(tree / "build" / record.object);
      fs::remove(overflow_object(tree / "build" / record.object));
    }
  }
  for (const auto& [path, content] : provider_recipe.source().headers) write_file(folder / "headers" / path, content);
  for (const auto& path : glob_tree(folder / "pch", {"*.failed", "*.tmp"})) fs::remove(folder / "pch" / path);
  write_file(folder / "empty.cpp", "");
  if (!rules.groups.empty()) rules.environment["GLIBC_TUNABLES"] = kMallocTuning;
  use_ccache(rules);
  int remote_jobs = use_workers(workers, tree, rules);
  rules.save(tree);
  return local_jobs + remote_jobs;
}

void report_acceleration(const fs::path& tree, const Strings& workers, Progress& progress) {
  auto records = load_records(tree);
  for (const auto& record : records) {
    if (record.result == "retried") progress.note(record.source + " failed when accelerated and was compiled plainly");
  }
  if (workers.empty()) return;
  auto sent = std::ranges::count(records, "sent", &CompileRecord::result);
  progress.note(fmt::format("workers compiled {} of {} objects", sent, records.size()));
}

}  // namespace crosstorch
