#include "sdk/merge.hpp"

#include "os/tree.hpp"

namespace crosstorch {
namespace {

class LayerMerger {
 public:
  LayerMerger(const Plan& plan, const Layers& layers) : plan_(plan), layers_(layers) {
    for (const auto& name : plan.sysroot) {
      Strings& paths = files_[name] = list_tree(layers.at(name).root());
      std::erase_if(paths, [](const std::string& path) { return path.starts_with('.'); });
    }
  }

  MergedSysroot run() {
    for (const auto& name : plan_.sysroot) {
      for (const auto& glob : step(name).vendored) leave_out_if_supplied(name, glob);
    }
    for (const auto& name : plan_.sysroot) {
      for (const auto& path : files_.at(name)) add(name, path);
    }
    for (const auto& [names, paths] : overlaps_) {
      std::string more = paths.size() == 1 ? "" : fmt::format(" and {} more", paths.size() - 1);
      merged_.notes.push_back(fmt::format("both {0} and {1} have {2}{3}; the SDK has the files of {0}",
                                          label(names.first), label(names.second), paths.front(), more));
    }
    return merged_;
  }

 private:
  const Step& step(const std::string& name) const { return *std::ranges::find(plan_.steps, name, &Step::name); }

  std::string label(const std::string& name) const {
    if (step(name).kind == StepKind::kAptPackages) return "--apt";
    return step(name).is_base ? "the " + name : name;
  }

  // All files of the glob are left out together, because headers of two releases do not compile with each other.
  void leave_out_if_supplied(const std::string& name, const std::string& glob) {
    Strings& own = files_.at(name);
    auto matches = [&](const std::string& path) { return glob_matches(glob, path); };
    Strings copies;
    std::ranges::copy_if(own, std::back_inserter(copies), matches);
    for (const auto& [other, paths] : files_) {
      auto shared =
          std::ranges::find_if(copies, [&](const auto& path) { return std::ranges::binary_search(paths, path); });
      if (other == name || shared == copies.end()) continue;
      std::iter_swap(copies.begin(), shared);
      append(overlaps_[{other, name}], copies);
      std::erase_if(own, matches);
      return;
    }
  }

  void add(const std::string& name, const std::string& path) {
    auto [entry, is_new] = merged_.layer_of.emplace(path, name);
    if (is_new) return;
    std::string& winner = entry->second;
    bool is_apt = step(name).kind == StepKind::kAptPackages;
    std::string loser = is_apt ? name : std::exchange(winner, name);
    if (is_same_file(path, winner, loser)) return;
    // The libraries that a wheel takes from the board's root are the system's own.
    if (is_apt && step(winner).kind == StepKind::kWheel && step(winner).local.source.empty()) {
      throw bad_input(fmt::format("the wheel of {} and a package of --apt have different files at {}", winner, path),
                      fmt::format("drop that package from --apt, or pass --from {}=source", winner));
    }
    overlaps_[{winner, loser}].push_back(path);
  }

  bool is_same_file(const std::string& path, const std::string& first, const std::string& second) const {
    return entry_digest(layers_.at(first).root() / path) == entry_digest(layers_.at(second).root() / path);
  }

  const Plan& plan_;
  const Layers& layers_;
  std::map<std::string, Strings> files_;                             // The sorted paths of each layer.
  std::map<std::pair<std::string, std::string>, Strings> overlaps_;  // By the layer that wins and the one that loses.
  MergedSysroot merged_;
};

}  // namespace

MergedSysroot merge_layers(const Plan& plan, const Layers& layers) { return LayerMerger(plan, layers).run(); }

}  // namespace crosstorch
