// The cache folder: downloads by hash, finished layers by key, and unfinished build trees.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "os/file_lock.hpp"
#include "os/progress.hpp"
#include "store/layer.hpp"

namespace crosstorch {

class Store {
 public:
  // Builds hold a store in shared mode, and commands that remove entries hold it exclusively. Except in read-only
  // mode, this throws if the folder cannot be written. Afterwards the user's umask no longer makes new files private.
  Store(const fs::path& folder, Progress& progress, FileLock::Mode mode = FileLock::Mode::kShared);
  // CROSSTORCH_CACHE, or `crosstorch` in the XDG cache folder.
  static fs::path default_folder();

  const fs::path& folder() const { return folder_; }
  fs::path downloads() const { return folder_ / "downloads"; }
  fs::path checkouts() const { return folder_ / "checkouts"; }
  static fs::path resolutions_in(const fs::path& folder) { return folder / "resolved"; }
  fs::path resolutions() const { return resolutions_in(folder_); }
  fs::path indexes() const { return folder_ / "apt"; }
  fs::path layers() const { return folder_ / "layers"; }
  fs::path trees() const { return folder_ / "trees"; }
  fs::path stamps() const { return folder_ / "stamps"; }
  fs::path logs() const { return folder_ / "logs"; }
  fs::path scratch() const { return folder_ / "scratch"; }

  // Waits while another process holds the lock of this name.
  FileLock lock(const std::string& name) const;

  // The layer made from these inputs, if the store has it undamaged.
  std::optional<Layer> find(const std::string& step, const std::string& inputs) const;
  // Like `find`, but has `fill` write a missing layer, which then becomes visible by one rename.
  Layer obtain(const std::string& step, const std::string& inputs, const std::function<void(Layer&)>& fill) const;

 private:
  fs::path folder_;
  Progress& progress_;
  FileLock use_;
};

// Marks an entry as used now, for pruning.
void touch(const fs::path& path);

}  // namespace crosstorch
