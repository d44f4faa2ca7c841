// The files of data/doctor/ as typed values. Their comments describe the keys.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "spec/data_folders.hpp"

namespace re2 {
class RE2;
}

namespace crosstorch::doctor {

// A regular expression over bytes; null matches nothing.
using Pattern = std::shared_ptr<const re2::RE2>;
bool matches(const Pattern& pattern, std::string_view bytes);

// Files in a checkout that are a problem: if they exist or, with `line`, if one of their lines matches.
struct FileRule {
  std::string id;
  std::string folder;
  Strings files;
  Pattern line;
  std::string found;
  std::string fix;
};

struct CheckoutKind {
  std::string package;
  std::string summary;
  Strings marks;
  std::string version_file;
  Strings submodules;
  std::vector<FileRule> rules;
};

struct LibcFamily {
  std::string name;
  Strings triples;
  Strings marks;
  Strings c_library;
  Strings libraries;
  std::string string_abi;
};

// Symbol versions that increase with a library's releases, as GLIBC_2.31 does.
struct VersionSeries {
  std::string prefix;
  std::string library;
  std::string id;
  std::string fix;
};

struct Distribution {
  std::string family;
  std::string release;
  StringMap newest;  // By the prefix of a series.
};

struct PageRule {
  std::string arch;
  std::uint64_t size = 0;
  std::string used_by;
};

struct Systems {
  std::vector<LibcFamily> libc_families;
  std::vector<VersionSeries> series;
  StringMap aliases;
  std::vector<Distribution> distributions;  // Oldest first.
  std::vector<PageRule> pages;
};

// A kind of file that is taken for a model, but that libtorch does not load.
struct OtherFormat {
  std::string id;
  std::string summary;
  std::string fix;
  Pattern start;
  Strings entries;
  Pattern pickle;
};

struct OperatorAdvice {
  Strings operators;
  std::string text;
  std::string limit;
};

struct FormatVersions {
  std::uint64_t oldest = 0;
  std::uint64_t newest = 0;
};

struct Models {
  std::vector<OtherFormat> others;
  std::vector<OperatorAdvice> missing;
  std::vector<OperatorAdvice> known_defects;
  // The remaining fields describe the library that loads models.
  std::string package;
  Strings core;
  Strings extensions;
  Strings namespaces;
  std::string full_loader;
  std::string versions_header;
  std::map<std::string, FormatVersions> known_versions;  // By the name that the header gives a format.
  Strings beyond_small_runtime;                          // Globs of the operators for which deploy ships libtorch.
};

struct Rules {
  static Rules load(const DataFolders& data);

  std::vector<CheckoutKind> checkouts;
  Systems systems;
  Models models;
};

}  // namespace crosstorch::doctor
