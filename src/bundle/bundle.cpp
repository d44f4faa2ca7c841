#include "bundle/bundle.hpp"

#include "binary/elf_edit.hpp"
#include "binary/elf_scan.hpp"
#include "bundle/contents.hpp"
#include "bundle/output.hpp"
#include "bundle/page_size.hpp"
#include "os/tree.hpp"
#include "sdk/file_list.hpp"
#include "spec/version.hpp"
#include "toolchain/missing_tools.hpp"
#include "toolchain/toolchain.hpp"

namespace crosstorch {
namespace {

using EntriesByPath = std::map<std::string, ArchiveEntry>;

class Bundler {
 public:
  Bundler(const Sdk& sdk, const fs::path& program, const Strings& opened)
      : sdk_(sdk),
        uses_glibc_(sdk.manifest.target.platform.uses_glibc),
        tools_(HostTools::find(sdk.manifest.target)),
        contents_(find_contents(sdk, program, opened, data_)) {
    const std::string& name = contents_.program().name;
    if (has({"lib", "licenses", kBundleRecord}, name))
      throw bad_input(fmt::format("a bundle needs the name '{}' for itself", name), "rename the program");
  }

  const Contents& contents() const { return contents_; }
  bool has_loader() const { return has_loader_; }

  // The slim libraries need fewer others, so the contents are searched for again.
  SlimReport make_slim(const BundleRequest& request, const fs::path& scratch, Progress& progress) {
    std::vector<LoadedBinary> binaries;
    binaries.reserve(contents_.members.size());
    for (const auto& member : contents_.members) {
      binaries.push_back({.binary = {member.binary.path, member.in_sysroot.empty(), member.needed},
                          .soname = member.name,
                          .is_opened = member.reason != "links" || has(request.opened, member.name),
                          .is_system = member.of_glibc});
    }
    SlimLibraries slim = make_slim_libraries(sdk_, binaries, request.slim.value(), scratch, progress);
    contents_ = find_contents(sdk_, request.program, request.opened, data_, slim.files);
    return slim.report;
  }

  // Decides how the program starts. With glibc, a compiled launcher starts the bundle's own loader, unless the
  // device's glibc is new enough. A program with libraries has a script if the loader does not pass its run path on.
  void choose_launcher(const std::string& device_glibc, const fs::path& scratch, Progress& progress) {
    const Manifest& manifest = sdk_.manifest;
    if (!uses_glibc_) {
      if (!device_glibc.empty())
        throw bad_input("--glibc needs an SDK with glibc, and this one is for " + manifest.target.os);
      if (contents_.members.size() == 1) return;
      launcher_ = data_.find(system_folder(manifest.target) / "launcher.sh").value_or("");
      return;
    }
    if (contents_.program().binary.elf().interpreter.empty()) return;
    if (!device_glibc.empty()) {
      if (!is_version(device_glibc))
        throw bad_input(fmt::format("--glibc takes a version such as 2.36, not '{}'", device_glibc));
      if (std::is_gteq(compare_versions(device_glibc, manifest.glibc))) return;
      progress.note(
          fmt::format("glibc {} is older than the SDK's {}, so the bundle has its own", device_glibc, manifest.glibc));
    }
    has_loader_ = true;
    launcher_ = scratch / "launcher";
    require_compiler(tools_);
    run_tool({sdk_.folder / "bin/crosstorch-cc", "-Os", "-ffreestanding", "-fno-stack-protector", "-fPIE", "-nostdlib",
              "-static-pie", "-s", data_.require("device/launcher.c"), "-o", launcher_},
             "compile the launcher");
  }

  EntriesByPath layout() const {
    const BundleMember& program = contents_.program();
    EntriesByPath entries;
    if (!launcher_.empty()) entries[program.name] = {launcher_};
    if (has_loader_) entries["lib/ld.so"] = {.link = fs::path(program.binary.elf().interpreter).filename()};
    for (const auto& member : contents_.members) {
      if (!is_shipped(member)) continue;
      fs::path path = path_of(member);
      entries[path] = {member.file};
      for (const auto& name : member.other_names) entries["lib/" + name] = {.link = member.name};
      if (member.plugin_path.empty()) continue;
      entries.emplace(member.plugin_path,
                      ArchiveEntry{.link = path.lexically_relative(member.plugin_path.parent_path())});
    }
    return entries;
  }

  // Writes the binaries and the licences, and returns the binaries. Mach-O files are neither stripped nor edited, so
  // that their signatures stay valid.
  std::vector<BundledFile> write(const fs::path& draft, const fs::path& debug, bool needs_all_licenses) const {
    for (const auto& [path, entry] : layout()) {
      if (entry.file.empty()) {
        make_link(draft / path, entry.link);
      } else {
        copy_entry(entry.file, draft / path);
        fs::permissions(draft / path, fs::perms{0755});
      }
    }
    StringMap owners = read_file_owners(sdk_.folder);
    std::vector<BundledFile> files;
    // All licences are shipped if the packages are not known, as for a static program.
    needs_all_licenses |= !uses_glibc_ || contents_.program().binary.elf().interpreter.empty();
    for (const auto& member : contents_.members) {
      if (!is_shipped(member)) continue;
      fs::path file = draft / path_of(member);
      if (member.binary.format == BinaryFormat::kElf) strip(file, debug / (file.filename().string() + ".debug"));
      if (uses_glibc_) set_run_path(file, member);
      std::string package = owners[member.in_sysroot];
      needs_all_licenses |= !member.in_sysroot.empty() && package.empty();
      files.push_back({uses_glibc_ ? member.name : file.filename().string(), fs::file_size(file), package,
                       member.pulled_by, member.reason});
    }
    for (const auto& name : list_folder(sdk_.folder / "licenses")) {
      bool is_needed = needs_all_licenses || std::ranges::find(files, name, &BundledFile::package) != files.end();
      if (is_needed && fs::is_directory(sdk_.folder / "licenses" / name))
        copy_tree(sdk_.folder / "licenses" / name, draft / "licenses" / name);
    }
    std::ranges::sort(files, std::greater{}, &BundledFile::bytes);
    return files;
  }

 private:
  bool is_shipped(const BundleMember& member) const { return has_loader_ || !member.of_glibc; }

  std::string path_of(const BundleMember& member) const {
    if (!member.pulled_by.empty()) return "lib/" + member.name;
    return launcher_.empty() ? member.name : member.name + ".bin";
  }

  void run_tool(const Strings& words, const std::string& what) const {
    ProcessResult result = capture({words, tools_.environment()});
    if (!result.ok()) throw failure(fmt::format("cannot {}: {}", what, trim(result.output)));
  }

  void strip(const fs::path& file, const fs::path& debug_file) const {
    if (!has_debug_data(file)) return;
    if (tools_.objcopy.empty()) throw failure("llvm-objcopy is not installed", "sudo apt-get install llvm-19");
    std::string what = fmt::format("strip {}", file.filename());
    // llvm-objcopy crashes on a library that BOLT has optimised. The unstripped file is a valid debug file too.
    if (!capture({{tools_.objcopy, "--only-keep-debug", file, debug_file}, tools_.environment()}).ok()) {
      copy_entry(file, debug_file);
    }
    run_tool({tools_.objcopy, "--strip-all", "--add-gnu-debuglink=" + debug_file.string(), file}, what);
  }

  // Removes every folder of the build machine or of the device from the places where the binary looks for libraries.
  void set_run_path(const fs::path& file, const BundleMember& member) const {
    const ElfFile& elf = member.binary.elf();
    bool is_program = member.pulled_by.empty();
    std::string wanted = is_program ? "$ORIGIN/lib" : "$ORIGIN";
    bool needs_path = is_program && !has_loader_ && !elf.interpreter.empty();
    // The loader applies an RPATH, unlike a RUNPATH, to the libraries' own dependencies too.
    if (needs_path || (!elf.run_paths.empty() && elf.run_paths != Strings{wanted}))
      edit_elf(file, {"--force-rpath", "--set-rpath", wanted});
    for (const auto& name : elf.needed) {
      if (contains(name, "/")) edit_elf(file, {"--replace-needed", name, fs::path(name).filename()});
    }
  }

  const Sdk& sdk_;
  bool uses_glibc_;
  DataFolders data_ = DataFolders::standard();
  HostTools tools_;
  Contents contents_;
  fs::path launcher_;  // Empty if the program is started directly.
  bool has_loader_ = false;
};

// A launcher starts the program whose name is its own with ".bin", so it is copied and not linked.
void add_other_name(const std::string& name, const std::string& program, const fs::path& draft) {
  bool has_launcher = present(draft / (program + ".bin"));
  if (has_launcher) copy_entry(draft / program, draft / name);
  make_link(draft / (has_launcher ? name + ".bin" : name), has_launcher ? program + ".bin" : program);
}

void add_extra_files(const Overlay& files, const fs::path& draft) {
  for (const auto& [path, origin] : files) {
    if (!stays_inside(path) || path == kBundleRecord || present(draft / path))
      throw bad_input(fmt::format("a bundle cannot hold {} as '{}'", origin, path), "rename it");
    copy_entry(fs::canonical(origin), draft / path);
  }
}

}  // namespace

void require_bundle_output(const fs::path& output, bool keep_debug) {
  BundlePaths::of(output, keep_debug).require_replaceable();
}

ArchiveEntries runnable_entries(const Sdk& sdk, const fs::path& program, const fs::path& scratch) {
  Bundler bundler(sdk, program, {});
  Progress silent;
  bundler.choose_launcher("", scratch, silent);
  EntriesByPath entries = bundler.layout();
  return {entries.begin(), entries.end()};
}

Bundle make_bundle(const Sdk& sdk, const BundleRequest& request, Progress& progress) {
  BundlePaths paths = BundlePaths::of(request.output, request.keep_debug);
  if (fs::is_directory(paths.output) && stays_inside(fs::canonical(request.program).lexically_relative(paths.output))) {
    throw bad_input(fmt::format("{} is inside {}, where the bundle would go", request.program, request.output),
                    "choose another place with -o");
  }
  paths.require_replaceable();
  if (request.slim) require_slim_inputs(sdk, *request.slim);
  Bundler bundler(sdk, request.program, request.opened);
  for (const auto& unresolved : bundler.contents().unresolved_dlopens)
    progress.note(unresolved + "; --dlopen adds a library");
  BundleOutput output(paths);
  bundler.choose_launcher(request.glibc, output.scratch(), progress);
  Bundle bundle{paths.output, paths.debug, bundler.has_loader()};
  if (request.slim) bundle.slim = bundler.make_slim(request, output.scratch(), progress);
  EntriesByPath entries = bundler.layout();
  const Arch& arch = sdk.manifest.target.arch_names;
  if (std::string problem = page_size_problem({entries.begin(), entries.end()}, arch.large_page); !problem.empty())
    progress.note(fmt::format("{}; {}", problem, arch.page_help));
  bundle.files = bundler.write(output.draft(), output.debug_draft(), request.ships_all_licenses);
  for (const auto& name : request.other_names) add_other_name(name, bundler.contents().program().name, output.draft());
  add_extra_files(request.extra_files, output.draft());
  bundle.bytes = tree_bytes(output.draft());
  output.install(request.check);
  return bundle;
}

}  // namespace crosstorch
