// Takes the place of jpeg.cpp and png.cpp in a program that links no image library.
#include "image.hpp"

namespace crosstorch::infer {

Pixels decode_jpeg(std::string_view /*file*/) { throw BadInput("this infer reads no images; save it with numpy.save"); }

Pixels decode_png(std::string_view file) { return decode_jpeg(file); }

}  // namespace crosstorch::infer
