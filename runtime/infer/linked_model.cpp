// The part of infer that depends on the model's name. The build defines CROSSTORCH_DEFINITION as NAME_definition, and
// CROSSTORCH_WEIGHTS as "NAME.weights".
#include <sys/auxv.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>

#include "session.hpp"

extern "C" const ct_definition* CROSSTORCH_DEFINITION();

namespace crosstorch::infer {
namespace {

// It only makes calls, so it compiles to instructions that every CPU of the architecture has.
void require_cpu() {
  if (ct_check_cpu(CROSSTORCH_DEFINITION()) == CT_OK) return;
  dprintf(STDERR_FILENO, "error: %s\n", ct_error_message());
  _exit(1);
}

// The loader calls this before the initialisers of any library, which may already use the target's instructions.
[[gnu::used, gnu::section(".preinit_array")]] void (*const kRequireCpu)() = require_cpu;

}  // namespace

const ct_definition* linked_definition() { return CROSSTORCH_DEFINITION(); }

std::string weights_path() {
  const auto* started = reinterpret_cast<const char*>(getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
  char resolved[PATH_MAX];
  const std::string program = realpath(started, resolved) != nullptr ? resolved : started;
  return program.substr(0, program.rfind('/') + 1) + CROSSTORCH_WEIGHTS;
}

}  // namespace crosstorch::infer
