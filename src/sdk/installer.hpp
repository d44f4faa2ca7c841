// Installs an SDK in the user's folder, by the rules of os/output.hpp, and tells whether the one there is up to date.
#pragma once

#include <map>
#include <optional>

#include "os/output.hpp"
#include "store/store.hpp"

namespace crosstorch {

// Throws unless the folder is new, empty or an SDK that can be replaced, and build tools can use its path.
void require_usable_output(const fs::path& folder);

class SdkInstaller {
 public:
  // Waits while another build writes to the same folder.
  SdkInstaller(const fs::path& folder, const Store& store, Progress& progress);

  const fs::path& folder() const { return folder_; }
  // The manifest of the installed SDK, if that was made from `key` and none of its files has changed since.
  std::optional<Manifest> current(const std::string& key) const;
  // Returns an empty folder in which to assemble the new SDK.
  fs::path start();
  // Lists the assembled files, and throws if they could not be installed. The sysroot must hold unchanged copies of
  // the files of the layers that `layer_of` names, because their saved digests are used.
  void record_files(Manifest& manifest, const std::map<std::string, Layer>& layers, const StringMap& layer_of) const;
  // Installs the new SDK and returns its folder. An SDK that failed its proof never replaces one that did not fail.
  // It is installed as FOLDER.failed instead. A file that is the same as in the old SDK keeps its modification time.
  fs::path finish(const std::string& key, const Manifest& manifest);

 private:
  fs::path folder_;
  fs::path stamp_;
  Progress& progress_;
  FileLock guard_;
  std::optional<OutputFolder> output_;
};

}  // namespace crosstorch
