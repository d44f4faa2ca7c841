// Puts a program and everything that it loads into one folder for a device. docs/devices.md describes the layout.
#pragma once

#include <cstdint>

#include "os/pack.hpp"
#include "os/progress.hpp"
#include "sdk/sdk.hpp"
#include "slim/slim.hpp"

namespace crosstorch {

struct BundleRequest {
  fs::path program;
  fs::path output;                  // A folder, or a tar archive.
  Strings opened;                   // The names and files of --dlopen.
  std::string glibc;                // The device's glibc version, if it is known.
  bool keep_debug = true;           // Whether the stripped debug information goes to a folder NAME.debug.
  Strings other_names;              // Further names that start the program. It can tell them apart by argv[0].
  Overlay extra_files;              // Further files to copy into the bundle, by their path in it.
  bool ships_all_licenses = false;  // For a program that links the SDK's packages statically.
  // If set, it gets the complete bundle as a draft folder. If it throws, the older bundle stays as it is.
  std::function<void(const fs::path& draft)> check;
  std::optional<SlimRequest> slim;
};

struct BundledFile {
  std::string name;
  std::uintmax_t bytes = 0;
  std::string package;
  std::string pulled_by;
  std::string reason;
};

struct Bundle {
  fs::path output;
  fs::path debug;
  bool has_loader = false;
  std::uintmax_t bytes = 0;        // The unpacked size, with licences and extra files.
  std::vector<BundledFile> files;  // The program and the libraries, largest first.
  std::optional<SlimReport> slim;
};

// Throws if a bundle could not be installed at `output`. make_bundle checks this too.
void require_bundle_output(const fs::path& output, bool keep_debug = true);

Bundle make_bundle(const Sdk& sdk, const BundleRequest& request, Progress& progress);

// The unstripped binaries of a bundle that runs on any device of the target. A launcher may be compiled into `scratch`.
ArchiveEntries runnable_entries(const Sdk& sdk, const fs::path& program, const fs::path& scratch);

}  // namespace crosstorch
