// How the runtime fails inside. The functions of model.h turn an Error into a status and a message.
#pragma once

#include <stdexcept>
#include <string>

namespace crosstorch::runtime {

enum class Cause { kBadArgument, kUnsupported, kOutOfMemory, kBadFile, kModelFailed };

struct Error : std::runtime_error {
  Error(Cause kind, const std::string& message) : std::runtime_error(message), cause(kind) {}

  Cause cause;
};

inline void require(bool condition, const char* message, Cause cause = Cause::kModelFailed) {
  if (!condition) throw Error(cause, message);
}

}  // namespace crosstorch::runtime
