// The folders of one build tree: the fixed source, the merged sysroot and the installed result.
#pragma once

#include "compile/cmake_driver.hpp"
#include "fetch/download.hpp"
#include "layers/provider.hpp"
#include "os/tree.hpp"

namespace crosstorch {

class SourceTree {
 public:
  SourceTree(fs::path folder, const Step& step, const Target& target, const HostTools& tools);

  const fs::path& folder() const { return folder_; }
  const CmakeDriver& cmake() const { return cmake_; }
  // The values of the {names} that a source.toml may use.
  const StringMap& placeholders() const { return placeholders_; }

  // Updates the sysroot and the host tools from the earlier layers. Returns the digests of those layers.
  std::string merge_dependencies(const Layers& earlier) const;
  // Unpacks and fixes the source in a new folder, then copies only the changed files into the tree.
  std::vector<FixReport> update_source(const Downloader& downloader, const Overlay& data, Progress& progress) const;
  // Installs what was built into the layer, checks it, and removes the tree's paths from it.
  void install(const Layer& layer) const;

 private:
  void copy_outputs(const fs::path& root) const;
  void check_outputs(const fs::path& root) const;
  void relocate(const fs::path& root) const;
  void copy_licenses(const fs::path& folder) const;

  fs::path folder_;
  const Step& step_;
  const Target& target_;
  const HostTools& tools_;
  StringMap placeholders_;
  CmakeDriver cmake_;
};

}  // namespace crosstorch
