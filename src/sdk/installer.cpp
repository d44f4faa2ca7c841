#include "sdk/installer.hpp"

#include <sys/stat.h>

#include "os/hash.hpp"
#include "os/machine.hpp"
#include "os/system.hpp"
#include "os/tree.hpp"
#include "sdk/file_list.hpp"
#include "sdk/path_rules.hpp"

namespace crosstorch {
namespace {

constexpr const char* kManifestFile = "sdk.json";
constexpr const char* kChooseAnother = "choose another place with -o";

// An SDK whose sdk.json is damaged or missing is recognized by its file list.
bool is_own_folder(const fs::path& folder) { return has_file_list(folder) || is_sdk(folder); }

// Returns nothing for a missing or damaged sdk.json, and throws for one from a later release.
std::optional<Manifest> installed_manifest(const fs::path& folder) {
  try {
    return is_sdk(folder) ? std::optional(load_manifest(folder)) : std::nullopt;
  } catch (const Error& error) {
    if (error.help == kUpgradeHelp || !has_file_list(folder)) throw;
    return std::nullopt;
  }
}

// `draft` holds the new SDK, or is empty if there is none yet.
PathSet own_paths(const fs::path& folder, const fs::path& draft) {
  if (!is_own_folder(folder)) return {};
  std::optional<Manifest> manifest = installed_manifest(folder);
  bool has_list = !manifest || !manifest->files_sha256.empty();
  auto digests = has_list ? read_file_list(folder, manifest ? manifest->files_sha256 : "") : std::nullopt;
  PathSet paths = digests ? PathSet{} : infer_own_paths(folder, *manifest);
  paths.insert(kManifestFile);
  if (has_list || has_file_list(folder)) paths.insert(kFileList);
  for (const auto& [path, digest] : digests.value_or(StringMap{})) paths.insert(path);
  if (digests || draft.empty()) return paths;
  // Without a list, a file also counts as crosstorch's if the new SDK has it and files.tsv does not say otherwise.
  bool has_owners = present(folder / "licenses/files.tsv");
  for (const auto& path : list_tree(draft)) {
    if (any_glob_matches({"bin/**", "cmake/**", "licenses/**", "pkgconfig/**", "precompile/**"}, path) ||
        (!has_owners && path.starts_with("sysroot/")))
      paths.insert(path);
  }
  return paths;
}

// The SDK's top folders are used whole, as Gradle does with its libraries, so a user's folder never becomes one.
void require_free_top_names(const fs::path& folder, const PathSet& owned, const fs::path& draft) {
  if (OutputFolder::is_vacant(folder)) return;
  for (const auto& name : list_folder(draft)) {
    auto below = owned.lower_bound(name + "/");
    if (!present(folder / name) || owned.contains(name) || (below != owned.end() && below->starts_with(name + "/")))
      continue;
    throw bad_input(fmt::format("{} is your own, and this SDK needs that name", folder / name), "move it, or use -o");
  }
}

// A user's project then recompiles only what includes a changed file. The old files are hashed, because their list
// does not show a user's edits.
void keep_times(const fs::path& old_sdk, const fs::path& draft) {
  StringMap digests = read_file_list(draft, "").value();
  StringPairs files(digests.begin(), digests.end());
  files.emplace_back(kFileList, entry_digest(draft / kFileList));
  in_parallel(files.size(), usable_cores(), [&](size_t i) {
    const auto& [path, digest] = files[i];
    std::error_code missing;
    if (fs::is_regular_file(fs::symlink_status(old_sdk / path, missing)) &&
        fs::is_regular_file(fs::symlink_status(draft / path)) &&
        fs::file_size(old_sdk / path) == fs::file_size(draft / path) && entry_digest(old_sdk / path) == digest)
      fs::last_write_time(draft / path, fs::last_write_time(old_sdk / path));
  });
}

// A stamp has two lines. The first identifies the SDK, apart from its proof, which `verify` rewrites.
std::string identity_line(const std::string& key, Manifest manifest) {
  manifest.proof = {};
  return sha256(key + format_manifest(manifest)) + "\n";
}

// The second line changes whenever a listed file is written, replaced or removed.
std::string status_line_of(const fs::path& folder, const Manifest& manifest) {
  std::string listing;
  for (const auto& [path, digest] : read_file_list(folder, manifest.files_sha256).value_or(StringMap{})) {
    struct stat status{};
    lstat((folder.native() + "/" + path).c_str(), &status);
    listing += fmt::format("{} {} {}.{}\n", status.st_size, status.st_ino, status_changed(status).tv_sec,
                           status_changed(status).tv_nsec);
  }
  return sha256(listing) + "\n";
}

}  // namespace

void require_usable_output(const fs::path& folder) {
  fs::path path = resolve_output(folder);
  // The first release accepted more characters, and its SDKs can still be replaced where they are.
  require_buildable_path("the SDK's path", path, kChooseAnother, is_own_folder(path));
  if (!OutputFolder::is_vacant(path) && !is_own_folder(path))
    throw bad_input(fmt::format("{} exists and is not an SDK, so it is not replaced", folder), kChooseAnother);
  OutputFolder::require_replaceable(path, own_paths(path, {}));
}

SdkInstaller::SdkInstaller(const fs::path& folder, const Store& store, Progress& progress)
    : folder_(resolve_output(folder)),
      stamp_(store.stamps() / short_hash(folder_.native())),
      progress_(progress),
      guard_(store.lock("sdk-" + stamp_.filename().string())) {}

std::optional<Manifest> SdkInstaller::current(const std::string& key) const {
  std::optional<Manifest> manifest = installed_manifest(folder_);
  if (!manifest) return std::nullopt;
  if (manifest->is_edited) progress_.note("sdk.json was edited, so the SDK is made again");
  std::string identity = identity_line(key, *manifest);
  std::string stamp = read_file_or_empty(stamp_);
  if (!stamp.starts_with(identity)) return std::nullopt;
  std::string status = status_line_of(folder_, *manifest);
  if (stamp == identity + status) return manifest;
  if (Strings changes = find_changed_files(folder_, *manifest); !changes.empty()) {
    std::string others = changes.size() == 1 ? "" : fmt::format(" (and {} more)", changes.size() - 1);
    progress_.note(fmt::format("{}{}, so the SDK is made again", changes.front(), others));
    return std::nullopt;
  }
  write_file(stamp_, identity + status);
  return manifest;
}

fs::path SdkInstaller::start() {
  return output_.emplace(folder_, [&] { progress_.note("waiting for another crosstorch that writes this SDK"); })
      .draft();
}

void SdkInstaller::record_files(Manifest& manifest, const std::map<std::string, Layer>& layers,
                                const StringMap& layer_of) const {
  StringMap known;
  for (const auto& [name, layer] : layers) {
    for (const auto& [path, digest] : layer.saved_digests()) {
      if (value_or(layer_of, path) == name) known["sysroot/" + path] = digest;
    }
  }
  manifest.files_sha256 = write_file_list(output_->draft(), known);
  PathSet owned = own_paths(folder_, output_->draft());
  require_free_top_names(folder_, owned, output_->draft());
  output_->require_installable(owned);
}

fs::path SdkInstaller::finish(const std::string& key, const Manifest& manifest) {
  fs::path draft = output_->draft();
  write_file(draft / kManifestFile, format_manifest(manifest));
  std::optional<Manifest> old = installed_manifest(folder_);
  if (manifest.proof.status == kFailed && old && old->proof.status != kFailed) {
    require_usable_output(folder_.string() + ".failed");
    OutputFolder aside(folder_.string() + ".failed");
    std::error_code other_mount;
    fs::rename(draft, aside.draft(), other_mount);
    if (other_mount) copy_tree(draft, aside.draft());
    aside.install(own_paths(aside.folder(), aside.draft()), kManifestFile);
    output_.reset();
    return aside.folder();
  }
  keep_times(folder_, draft);
  fs::remove(stamp_);
  output_->install(own_paths(folder_, draft), kManifestFile);
  output_.reset();
  Manifest installed = load_manifest(folder_);
  write_file(stamp_, identity_line(key, installed) + status_line_of(folder_, installed));
  return folder_;
}

}  // namespace crosstorch
