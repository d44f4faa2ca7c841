// Uses a package and the C++ runtime. It prints libpng's release and its arguments, and exits with their count.
#include <png.h>

#include <iostream>

int main(int argc, char** argv) {
  std::cout << png_get_libpng_ver(nullptr);
  for (int i = 1; i < argc; ++i) std::cout << '|' << argv[i];
  std::cout << '\n';
  return argc - 1;
}
