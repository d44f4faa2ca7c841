// Writes the test model's weights to the file that the argument names.
#include <cstdio>

#include "test_model.hpp"

int main(int argc, char** argv) {
  using crosstorch::test_model::kWeights;
  std::FILE* file = argc == 2 ? std::fopen(argv[1], "wb") : nullptr;
  return file != nullptr && std::fwrite(&kWeights, sizeof kWeights, 1, file) == 1 && std::fclose(file) == 0 ? 0 : 1;
}
