#include "toolchain/fetched_tools.hpp"

#include "binary/elf_edit.hpp"
#include "fetch/apt.hpp"
#include "fetch/download.hpp"
#include "os/machine.hpp"
#include "os/tree.hpp"
#include "os/unpack.hpp"

namespace crosstorch {
namespace {

constexpr const char* kCompilerSet = "compiler";
constexpr const char* kEmulatorSet = "emulator";

fs::path tree_of_set(const std::string& set) {
  return fs::weakly_canonical(fs::absolute(Store::default_folder())) / "trees" / ("tools-" + set);
}

// The programs name their loader by its absolute path, so a tree serves only in the place that it records.
fs::path programs_of_set(const std::string& set) {
  try {
    fs::path tree = tree_of_set(set);
    return read_file_or_empty(tree / "place") == tree.native() ? tree / "usr/bin" : fs::path();
  } catch (const std::runtime_error&) {
    return {};  // There is no cache that this user can read.
  }
}

Table load_tool_sets(const DataFolders& data) { return Table::load(data.require("tools.toml")).require_format(1); }

std::vector<AptSource> sources_of_set(const Table& set) {
  return {{.suite = set.required_text("suite"), .components = {"main"}, .keyring = kDebianKeyring}};
}

// The answer is saved, so that --offline can unpack the same files again, also from an exported cache.
Resolution pin_set(const std::string& name, const Table& sets, bool offline, const Store& store,
                   const Mirrors& mirrors) {
  Table set = sets.table(name);
  std::string architecture = sets.table("architectures").required_text(host_arch());
  fs::path file = store.resolutions() / fmt::format("tools-{}-{}.lock", name, architecture);
  if (offline && present(file)) return parse_lock(read_json_file(file), file).at(name);
  if (offline) {
    throw failure(fmt::format("this machine lacks {}, and --offline forbids fetching it", set.text("summary")),
                  "run once without --offline, or bring the files with crosstorch cache import");
  }
  Apt apt(store, mirrors, sources_of_set(set), architecture);
  Resolution pins{.query = name,
                  .time = snapshot_time(),
                  .files = apt.resolve({.whole = set.texts("packages"), .load = set.texts("libraries")})};
  write_file(file, format_lock({{name, pins}}));
  return pins;
}

Strings files_of_set(const Table& set) {
  Strings globs = set.texts("files");
  append(globs, {"usr/lib/**/*.so.*", "usr/share/doc/*/copyright"});
  for (const auto& name : set.texts("programs")) {
    globs.push_back("usr/bin/" + name + set.text("suffix"));
    if (set.has("folder")) globs.push_back(set.text("folder") + "/" + name);
  }
  return globs;
}

// Makes the programs in `draft` use the loader and the libraries that came with them, once the draft is at `tree`.
void use_own_libraries(const fs::path& draft, const std::string& programs, const fs::path& tree) {
  const fs::path loader = glob_tree(draft, {"usr/lib/*-gnu/ld-*.so.*"}).at(0);
  // LLVM's libraries look for theirs in ../lib.
  const fs::path libraries = "usr/lib/lib";
  make_link(draft / libraries, loader.parent_path().filename());
  for (const auto& name : list_folder(draft / programs)) {
    if (fs::is_symlink(draft / programs / name)) continue;
    edit_elf(draft / programs / name, {"--set-interpreter", tree / loader, "--force-rpath", "--set-rpath",
                                       "$ORIGIN" / libraries.lexically_relative(programs)});
  }
}

void fetch_set(const std::string& name, bool offline, const DataFolders& data, Progress& progress) {
  Store store(Store::default_folder(), progress);
  FileLock lock = store.lock("tools-" + name);
  if (!programs_of_set(name).empty()) return;
  Table sets = load_tool_sets(data);
  Table set = sets.table(name);
  Mirrors mirrors(data);
  Resolution pins = pin_set(name, sets, offline, store, mirrors);
  std::vector<Download> files;
  files.reserve(pins.files.size());
  for (const auto& deb : pins.files) files.push_back(mirrors.locate(deb.file, sources_of_set(set), pins.time));
  Downloader downloader(store, mirrors, offline);
  progress.begin(fmt::format("this machine lacks {}; downloading {} MB of Debian's packages into the cache",
                             set.text("summary"), megabytes_rounded_up(downloader.bytes_to_fetch(files))));
  downloader.fetch(files, progress);

  TemporaryFolder scratch(store.scratch());
  const fs::path draft = scratch.path() / "tree";
  const fs::path tree = tree_of_set(name);
  auto wanted = [globs = files_of_set(set)](const std::string& path) { return any_glob_matches(globs, path); };
  for (const auto& file : files) unpack_deb(downloader.path(file), file.name, wanted, draft);
  if (set.has("libraries")) use_own_libraries(draft, set.required_text("folder"), tree);
  write_file(draft / "place", tree.native());
  fs::remove_all(tree);
  move_entry(draft, tree);
  progress.note(fmt::format("to use it with an SDK in a project of your own, add {} to PATH", tree / "usr/bin"));
}

}  // namespace

fs::path fetched_compiler_folder() { return programs_of_set(kCompilerSet); }

fs::path fetched_emulator_folder() { return programs_of_set(kEmulatorSet); }

bool emulates_builds(const Target& target) { return !target.qemu_cpu.empty() && target.name != kNativeTarget; }

ToolNeeds fetchable_tools(const Target& target, const DataFolders& data) {
  Table sets = load_tool_sets(data);
  if (!fs::exists(kAptHelper) || !sets.table("architectures").has(host_arch())) return {};
  return {.compiler = find_host_program("patchelf").has_value(),
          .emulator = has(sets.table(kEmulatorSet).texts("programs"), "qemu-" + target.arch_names.qemu)};
}

void fetch_missing_tools(const Target& target, ToolNeeds needs, bool offline, const DataFolders& data,
                         Progress& progress) {
  HostTools tools = HostTools::find(target);
  ToolNeeds fetchable = fetchable_tools(target, data);
  if (needs.compiler && fetchable.compiler && !tools.has_llvm()) fetch_set(kCompilerSet, offline, data, progress);
  if (needs.emulator && fetchable.emulator && tools.qemu.empty()) fetch_set(kEmulatorSet, offline, data, progress);
  for (const char* set : {kCompilerSet, kEmulatorSet}) {
    if (!programs_of_set(set).empty()) touch(tree_of_set(set));
  }
}

}  // namespace crosstorch
