// The part of infer that depends on the model's name. The build defines CROSSTORCH_DEFINITION as NAME_definition, and
// CROSSTORCH_WEIGHTS as "NAME.weights".
#include <unistd.h>

#include <cstdio>

#include "process.hpp"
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

CROSSTORCH_CALL_FIRST(require_cpu);

}  // namespace

const ct_definition* linked_definition() { return CROSSTORCH_DEFINITION(); }

std::string weights_path() {
  const std::string program = program_path();
  return program.substr(0, program.rfind('/') + 1) + CROSSTORCH_WEIGHTS;
}

}  // namespace crosstorch::infer
