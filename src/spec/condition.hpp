// Conditions that limit a part of a recipe to some builds. data/recipes/zlib/recipe.toml describes the keys.
#pragma once

#include <optional>
#include <string>

#include "spec/document.hpp"
#include "spec/platform.hpp"

namespace crosstorch {

inline constexpr const char* kClang = "clang";
inline constexpr const char* kGcc = "gcc";

// The properties of one package's build that a condition can test.
struct BuildConfig {
  std::string arch;
  std::string version;
  std::string compiler;
  Strings lacks;    // Features that a vendor's GCC does not have.
  Strings with;     // The requested packages and features.
  Strings without;  // The names that --without gives.
  bool is_static = false;
  bool has_submodules = false;  // The source is a checkout that is built with its own submodules.
  std::string os = kDefaultOs;
  bool has_platform_sdk = false;  // The base is Apple's SDK or the NDK.
  bool is_gpu_wheel = false;      // The package is the CPU part of a GPU wheel.
};

// A condition holds if each of its non-empty fields matches the build.
struct Condition {
  bool holds(const BuildConfig& config) const;

  std::string arch;
  std::string versions;
  std::string compiler;
  std::string lacks;
  Strings with;  // Globs, each of which must match.
  std::string without;
  std::optional<bool> is_static;
  std::optional<bool> has_submodules;
  Strings systems;
  std::optional<bool> has_platform_sdk;
  std::string unless;
  std::optional<bool> is_gpu_wheel;
};

// Refuses any key that is neither a condition's nor one of `other_keys`.
Condition read_condition(const Table& table, Strings other_keys);
// Reads and checks the key `os`.
Strings read_systems(const Table& table);
// An empty list allows every system.
bool is_among(const std::string& os, const Strings& systems);
std::string read_range(const Table& table, const std::string& key = "versions");

}  // namespace crosstorch
