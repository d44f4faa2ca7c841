// The one function whose name differs between models. The build defines CROSSTORCH_DEFINITION as NAME_definition.
#include "model/interface.hpp"

extern "C" const ct_definition* CROSSTORCH_DEFINITION() {  // NOLINT(misc-use-internal-linkage): NAME.h declares it.
  static constexpr ct_definition kDefinition;
  return &kDefinition;
}
