// Collects the programs that the build machine lacks, so that one error names them all.
#pragma once

#include "toolchain/toolchain.hpp"

namespace crosstorch {

class MissingTools {
 public:
  // Records `program` unless it is installed. `package` is the Debian package that has it.
  void need(bool installed, const std::string& program, const std::string& package);
  // Like need(), for a package whose name ends with the release of LLVM. `package` is the name without that.
  void need_llvm(const HostTools& tools, bool installed, const std::string& program, const std::string& package);
  void need_cmake(const HostTools& tools);
  // CMake and Ninja too.
  void need_compiler(const HostTools& tools);
  // Throws, with the command that installs them, if any program is missing.
  void report() const;

 private:
  Strings programs_;
  Strings packages_;
};

// Throws unless the machine has everything that builds a CMake project with an SDK.
void require_compiler(const HostTools& tools);

}  // namespace crosstorch
