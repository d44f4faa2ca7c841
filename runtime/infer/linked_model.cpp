// The part of infer that depends on the model's name. The build defines CROSSTORCH_DEFINITION as NAME_definition, and
// CROSSTORCH_WEIGHTS as "NAME.weights".
#include <unistd.h>

#include <cerrno>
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
  // A root may lack /proc. AT_EXECFN is no alternative: glibc before 2.36 loses it on Arm when a launcher starts it.
  char link[PATH_MAX];
  const ssize_t length = readlink("/proc/self/exe", link, sizeof link);
  const std::string program = length > 0 ? std::string(link, length) : program_invocation_name;
  return program.substr(0, program.rfind('/') + 1) + CROSSTORCH_WEIGHTS;
}

}  // namespace crosstorch::infer
