// A new folder for a check's files, which goes away with the object.
#pragma once

#include <ftw.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "check.hpp"

namespace selftest {

class Scratch {
 public:
  Scratch() { expect(mkdtemp(path_.data()) != nullptr, "cannot make the folder " + path_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    const auto remove = [](const char* path, const struct stat*, int, FTW*) { return std::remove(path); };
    nftw(path_.c_str(), remove, 8, FTW_DEPTH | FTW_PHYS);
  }

  const std::string& path() const { return path_; }

 private:
  // Android has no /tmp, and its shell names another place.
  static std::string place() {
    const char* named = std::getenv("TMPDIR");
    return named != nullptr && *named != '\0' ? named : "/tmp";
  }

  std::string path_ = place() + "/crosstorch-selftest-XXXXXX";
};

}  // namespace selftest
