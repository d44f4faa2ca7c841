// The cache folder: downloads by hash, finished layers by key, and unfinished build trees.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "os/file_lock.hpp"
#include "os/progress.hpp"
#include "spec/manifest.hpp"

namespace crosstorch {

// A step's output.
struct Layer {
  fs::path root() const { return folder / "root"; }
  // One folder for each package that has files in the layer.
  fs::path licenses() const { return folder / "licenses"; }
  // Lines of path and package, for the files that do not belong to the step's own name.
  fs::path owners() const { return licenses() / ".owners"; }
  // Lines of name, version, package URL and SHA-256, for the downloads that the recipe does not name itself.
  fs::path origins() const { return licenses() / ".origins"; }

  fs::path folder;
  StepReport report;
};

class Store {
 public:
  // A store is shared by builds, and held alone by whatever removes things from it.
  Store(const fs::path& folder, Progress& progress, FileLock::Mode mode = FileLock::Mode::kShared);
  // CROSSTORCH_CACHE, or `crosstorch` in the XDG cache folder.
  static fs::path default_folder();

  const fs::path& folder() const { return folder_; }
  fs::path downloads() const { return folder_ / "downloads"; }
  fs::path checkouts() const { return folder_ / "checkouts"; }
  fs::path resolutions() const { return folder_ / "resolved"; }
  fs::path indexes() const { return folder_ / "apt"; }
  fs::path layers() const { return folder_ / "layers"; }
  fs::path trees() const { return folder_ / "trees"; }
  fs::path stamps() const { return folder_ / "stamps"; }
  fs::path logs() const { return folder_ / "logs"; }
  fs::path scratch() const { return folder_ / "scratch"; }

  // Waits while another process works on the same thing.
  FileLock lock(const std::string& name) const;

  // The layer made from these inputs, if it is there and whole.
  std::optional<Layer> find(const std::string& step, const std::string& inputs) const;
  // That layer, or else a new one that `fill` writes and describes, and that one rename makes visible.
  Layer obtain(const std::string& step, const std::string& inputs, const std::function<void(Layer&)>& fill) const;

 private:
  fs::path folder_;
  Progress& progress_;
  FileLock use_;
};

// Marks an entry as used now, for pruning.
void touch(const fs::path& path);

}  // namespace crosstorch
