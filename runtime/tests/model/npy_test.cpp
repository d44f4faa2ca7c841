#include "npy.hpp"

#include <gmock/gmock.h>

#include <cstring>
#include <random>

namespace crosstorch::infer {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string npy_file(const std::string& header, const std::string& data, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  for (std::size_t i = 0; i < length.size(); ++i) length[i] = static_cast<char>(header.size() >> (8 * i));
  return std::string("\x93NUMPY") + version + '\0' + length + header + data;
}

std::string dictionary(const std::string& descr, const std::string& shape, const std::string& fortran = "False") {
  return "{'descr': " + descr + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }    \n";
}

std::string bytes_of(const Array& array) { return {array.bytes.begin(), array.bytes.end()}; }

std::string npy_refusal(const std::string& file) try {
  return "accepted as " + describe(parse_npy(file).view());
} catch (const BadInput& error) {
  return error.what();
}

TEST(Npy, ReadsAnyOrderOfKeysAndAnySpacing) {
  for (const char* header : {"{'shape': (2, 3), 'fortran_order': False, 'descr': '|u1'}",
                             R"({"fortran_order":False,"descr":"u1","shape":(2,3,),})",
                             " { 'descr' : '<u1' ,\n 'shape' : ( 2L , 3L ) , 'fortran_order' : False } \n"}) {
    Array array = parse_npy(npy_file(header, "abcdef"));
    EXPECT_EQ(describe(array.view()), "uint8 [2, 3]") << header;
    EXPECT_EQ(bytes_of(array), "abcdef");
  }
}

TEST(Npy, ReadsEveryVersionOrderAndRank) {
  for (const char version : {'\1', '\2', '\3'}) {
    const std::string header = dictionary("'<i2'", "()") + std::string(version == 1 ? 0 : 70000, ' ');
    EXPECT_EQ(describe(parse_npy(npy_file(header, "ab", version)).view()), "int16 []");
  }
  EXPECT_EQ(bytes_of(parse_npy(npy_file(dictionary("'|i1'", "(2, 3)", "True"), "adbecf"))), "abcdef");
  EXPECT_EQ(bytes_of(parse_npy(npy_file(dictionary("'>u2'", "(2, 2)", "True"), "bafedchg"))), "abcdefgh");
  EXPECT_EQ(bytes_of(parse_npy(npy_file(dictionary("'>c8'", "(1,)"), "dcbahgfe"))), "abcdefgh");
  EXPECT_THAT(parse_npy(npy_file(dictionary("'|b1'", "(2,)"), {'\0', '\7'})).bytes, ElementsAre(0, 1));
  EXPECT_THAT(parse_npy(npy_file(dictionary("'<f8'", "(5, 0)", "True"), "")).shape, ElementsAre(5, 0));
}

TEST(Npy, SaysWhyItRefusesAFile) {
  EXPECT_EQ(npy_refusal(""), "it is empty");
  EXPECT_THAT(npy_refusal("PK\3\4"), HasSubstr("zip archive"));
  EXPECT_THAT(npy_refusal("1, 2, 3\n"), HasSubstr("not a file from numpy.save"));
  EXPECT_THAT(npy_refusal(npy_file(dictionary("'|u1'", "()"), "a", 4)), HasSubstr("its format is 4"));
  for (const char* descr : {"'<U3'", "'|O'", "'<M8[s]'", "'<f16'", "'|V2'", "''"}) {
    EXPECT_THAT(npy_refusal(npy_file(dictionary(descr, "(0,)"), "")), HasSubstr("not numbers of a type")) << descr;
  }
  EXPECT_THAT(npy_refusal(npy_file(dictionary("[('shape', '<f4')]", "(0,)"), "")), HasSubstr("records"));
  EXPECT_EQ(npy_refusal(npy_file("{'descr': '|u1', 'shape': ()}", "a")), "its header is damaged");
  EXPECT_EQ(npy_refusal(npy_file(dictionary("'|u1'", "(-1,)"), "a")), "its header is damaged");
  EXPECT_EQ(npy_refusal(npy_file(dictionary("'|u1'", "(4294967296, 4294967296)"), "a")), "it is truncated");
  const std::string whole = npy_file(dictionary("'<i2'", "(2, 3)"), "abcdefghijkl");
  for (std::size_t size = 1; size < whole.size(); ++size)
    EXPECT_EQ(npy_refusal(whole.substr(0, size)), "it is truncated");
}

TEST(Npy, ADamagedFileIsRefusedOrGivesNoMoreThanItHolds) {
  const std::string whole = npy_file(dictionary("'>i2'", "(2, 3, 4)", "True"), std::string(48, 'a'));
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must be repeatable.
  int accepted = 0;
  for (int i = 0; i < 5000; ++i) {
    std::string damaged = whole;
    for (unsigned edit = random() % 3; edit < 3; ++edit) {
      damaged.replace(6 + (random() % 64), random() % 2, 1, std::string_view("0189-(),'} \xff")[random() % 12]);
    }
    try {
      EXPECT_LE(parse_npy(damaged).bytes.size(), 51U) << damaged;
      ++accepted;
    } catch (const BadInput&) {
      continue;
    }
  }
  EXPECT_GT(accepted, 0);
}

TEST(Npy, ReadsAndRecognisesWhatItWrites) {
  for (const ct_type type : {CT_UINT8, CT_INT8, CT_INT16, CT_INT32, CT_INT64, CT_FLOAT16, CT_FLOAT32, CT_FLOAT64,
                             CT_COMPLEX64, CT_COMPLEX128, CT_BOOL, CT_UINT16, CT_UINT32, CT_UINT64}) {
    for (const std::vector<std::int64_t>& shape : {std::vector<std::int64_t>{}, {3}, {2, 0, 4}}) {
      Array array(type, shape);
      const std::string header = npy_header(array.view());
      EXPECT_EQ(header.size() % 64, 0U);
      EXPECT_TRUE(has_own_header(header));
      EXPECT_EQ(describe(parse_npy(header + bytes_of(array)).view()), describe(array.view()));
    }
  }
  EXPECT_FALSE(has_own_header(npy_file(dictionary("'|u1'", "(10,)"), "),       }")));
}

TEST(Npy, RoundsToBfloat16AsTorchDoes) {
  const std::uint32_t bits[] = {0x3f808000, 0x3f818000, 0x3f808001, 0x7f7fffff, 0x7f800001, 0xff800000};
  Array floats(CT_FLOAT32, {6});
  std::memcpy(floats.bytes.data(), bits, sizeof bits);
  std::uint32_t result[6];
  std::memcpy(result, to_float32(to_bfloat16(floats.view()).view()).bytes.data(), sizeof result);
  EXPECT_THAT(result, ElementsAre(0x3f800000, 0x3f820000, 0x3f810000, 0x7f800000, 0x7fc00000, 0xff800000));
}

}  // namespace
}  // namespace crosstorch::infer
