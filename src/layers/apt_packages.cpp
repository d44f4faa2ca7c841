#include "layers/apt_packages.hpp"

#include <re2/re2.h>

#include <set>

#include "binary/loader.hpp"
#include "os/hash.hpp"
#include "os/tree.hpp"

namespace crosstorch {
namespace {

constexpr const char* kGeneratorScript = "generator.sh";

// The names of the layer's files and of the earlier layers' files, in one temporary folder. The loader's search and the
// links of one layer often lead into another.
class MergedView {
 public:
  MergedView(const Overlay& earlier, const fs::path& root) : folder_(root.parent_path()) {
    Overlay entries = earlier;
    entries.merge(overlay({root}));
    for (const auto& [path, file] : entries) add(path, file);
  }

  const fs::path& folder() const { return folder_.path(); }

  // A regular file is represented by an empty one, because only its presence matters.
  void add(const std::string& path, const fs::path& file) const {
    if (fs::is_symlink(file)) return make_link(folder() / path, fs::read_symlink(file));
    fs::create_directories((folder() / path).parent_path());
    append_file(folder() / path, "");
  }

 private:
  TemporaryFolder folder_;
};

// Makes the absolute paths in a CMake file point into the sysroot. pkg-config does the same by itself.
std::string relocate_cmake_text(std::string text) {
  static const RE2 kUsr(R"re((^|[\s";(>:]|-[IL])/usr([/";)\s]))re", RE2::Latin1);
  static const RE2 kLib(R"re(([";])/lib/)re", RE2::Latin1);
  RE2::GlobalReplace(&text, kUsr, R"(\1${CMAKE_SYSROOT}/usr\2)");
  RE2::GlobalReplace(&text, kLib, R"(\1${CMAKE_SYSROOT}/usr/lib/)");
  return text;
}

// Returns the names of the programs that the CMake files mention, such as Qt's moc.
std::set<std::string> relocate_cmake_files(const fs::path& root) {
  static const RE2 kProgram(R"re(/(?:bin|libexec)/([\w.+-]+)")re", RE2::Latin1);
  std::set<std::string> programs;
  for (const auto& path : glob_tree(root, {"**/*.cmake"})) {
    if (fs::is_symlink(root / path)) continue;
    std::string text = relocate_cmake_text(read_file(root / path));
    re2::StringPiece rest(text);
    for (std::string name; RE2::FindAndConsume(&rest, kProgram, &name);) programs.insert(name);
    write_file(root / path, text);
  }
  return programs;
}

// A build runs these programs on the build machine, so each is replaced by a script that starts it under the emulator.
void wrap_generator(const fs::path& root, const fs::path& path, const DataFolders& data, StringMap& owners) {
  fs::path moved = path.string() + ".target";
  fs::rename(root / path, root / moved);
  owners[moved] = owners[path];
  write_program(root / path, data.fill_template(kGeneratorScript,
                                                {{"to_sysroot", fs::path(".").lexically_relative(path.parent_path())},
                                                 {"program", moved.filename()}}));
}

// Debian links some libraries, such as a BLAS, into the library folder only when the package is installed.
void link_alternative(const std::string& name, const fs::path& root, const std::string& libdir,
                      const MergedView& view) {
  for (const auto& folder : list_folder(root / libdir)) {
    if (!present(root / libdir / folder / name)) continue;
    make_link(root / libdir / name, fs::path(folder) / name);
    return view.add(fs::path(libdir) / name, root / libdir / name);
  }
}

// Returns false if a needed library is in none of the layers.
bool complete_libraries(const std::string& path, const ElfFile& binary, const fs::path& root, const Target& target,
                        const MergedView& view) {
  Loader loader(view.folder(), target.triple);
  return std::ranges::all_of(binary.needed, [&](const std::string& name) {
    if (!loader.find(name, path, binary)) link_alternative(name, root, "usr/lib/" + target.triple, view);
    return loader.find(name, path, binary).has_value();
  });
}

}  // namespace

StringMap AptPackagesProvider::inputs(const Step& step) const {
  StringMap found = DebianProvider::inputs(step);
  found["generator script"] = sha256(data_.fill_template(kGeneratorScript, {}));
  found["files of earlier layers"] = "kept";
  return found;
}

void AptPackagesProvider::make(const Step& step, const Layers& earlier, Layer& layer) const {
  fs::path root = layer.root();
  StringMap owners = unpack_whole(step, layer);
  for (const auto& path : list_tree(root)) {
    if (!path.starts_with("usr/") || any_glob_matches(step.recipe.drop, path)) fs::remove(root / path);
  }
  std::set<std::string> generators = relocate_cmake_files(root);
  MergedView view(overlay(roots_of(step.sysroot, earlier)), root);
  for (const auto& path : list_tree(root)) {
    bool may_be_binary = !path.starts_with("usr/include/") && !fs::is_symlink(root / path);
    auto binary = may_be_binary ? read_elf(root / path) : std::nullopt;
    if (!binary) continue;
    bool is_program = !binary->interpreter.empty() && binary->soname.empty();
    bool is_complete = binary->arch == target_.arch && complete_libraries(path, *binary, root, target_, view);
    // A program or a plug-in for a skipped package cannot load. A missing library of the link path is left to the
    // audit.
    if (!is_complete && fs::path(path).parent_path() != "usr/lib/" + target_.triple) {
      fs::remove(root / path);
      fs::remove(view.folder() / path);
    } else if (is_program && generators.contains(fs::path(path).filename())) {
      wrap_generator(root, path, data_, owners);
    }
  }
  for (const auto& path : list_tree(root)) {
    if (fs::is_symlink(root / path) && !resolve_in_root(view.folder(), path)) fs::remove(root / path);
  }
  finish(step, owners, layer);
}

}  // namespace crosstorch
