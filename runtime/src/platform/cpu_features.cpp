#include "platform/cpu_features.hpp"

#include <cstdio>

#ifdef __x86_64__
#include <cpuid.h>
#elif defined(__APPLE__)
#include <sys/sysctl.h>
#else
#include <sys/auxv.h>
#endif

namespace crosstorch::runtime {
namespace {

// Each list of needed features ends with a null name.
#ifdef __x86_64__

enum CpuidRegister { kEax, kEbx, kEcx, kEdx };
constexpr unsigned kAvxState = 0x06;
constexpr unsigned kAvx512State = 0xe6;

struct CpuFeature {
  const char* name;
  unsigned leaf;
  CpuidRegister word;
  unsigned bit;
  unsigned state;  // The bits of XCR0 for the registers that the operating system must save.
};

constexpr CpuFeature kNeededFeatures[] = {
#ifdef __SSE3__
    {"SSE3", 1, kEcx, 0, 0},
#endif
#ifdef __SSSE3__
    {"SSSE3", 1, kEcx, 9, 0},
#endif
#ifdef __SSE4_1__
    {"SSE4.1", 1, kEcx, 19, 0},
#endif
#ifdef __SSE4_2__
    {"SSE4.2", 1, kEcx, 20, 0},
#endif
#ifdef __POPCNT__
    {"POPCNT", 1, kEcx, 23, 0},
#endif
#ifdef __MOVBE__
    {"MOVBE", 1, kEcx, 22, 0},
#endif
#ifdef __LZCNT__
    {"LZCNT", 0x80000001, kEcx, 5, 0},
#endif
#ifdef __BMI__
    {"BMI1", 7, kEbx, 3, 0},
#endif
#ifdef __BMI2__
    {"BMI2", 7, kEbx, 8, 0},
#endif
#ifdef __AVX__
    {"AVX", 1, kEcx, 28, kAvxState},
#endif
#ifdef __F16C__
    {"F16C", 1, kEcx, 29, kAvxState},
#endif
#ifdef __FMA__
    {"FMA", 1, kEcx, 12, kAvxState},
#endif
#ifdef __AVX2__
    {"AVX2", 7, kEbx, 5, kAvxState},
#endif
#ifdef __AVX512F__
    {"AVX512F", 7, kEbx, 16, kAvx512State},
#endif
#ifdef __AVX512DQ__
    {"AVX512DQ", 7, kEbx, 17, kAvx512State},
#endif
#ifdef __AVX512CD__
    {"AVX512CD", 7, kEbx, 28, kAvx512State},
#endif
#ifdef __AVX512BW__
    {"AVX512BW", 7, kEbx, 30, kAvx512State},
#endif
#ifdef __AVX512VL__
    {"AVX512VL", 7, kEbx, 31, kAvx512State},
#endif
#ifdef __AVX512VBMI__
    {"AVX512VBMI", 7, kEcx, 1, kAvx512State},
#endif
#ifdef __AVX512VNNI__
    {"AVX512VNNI", 7, kEcx, 11, kAvx512State},
#endif
#ifdef __AVX512FP16__
    {"AVX512FP16", 7, kEdx, 23, kAvx512State},
#endif
    {},
};

CROSSTORCH_ANY_CPU bool has_cpuid_bit(unsigned leaf, CpuidRegister word, unsigned bit) {
  unsigned words[4];
  __cpuid_count(leaf & 0x80000000U, 0, words[kEax], words[kEbx], words[kEcx], words[kEdx]);
  if (words[kEax] < leaf) return false;
  __cpuid_count(leaf, 0, words[kEax], words[kEbx], words[kEcx], words[kEdx]);
  return ((words[word] >> bit) & 1U) != 0;
}

CROSSTORCH_ANY_CPU bool cpu_has(const CpuFeature& feature) {
  constexpr unsigned kOsxsaveBit = 27;
  unsigned state = 0;
  if (has_cpuid_bit(1, kEcx, kOsxsaveBit)) __asm__ volatile("xgetbv" : "=a"(state) : "c"(0) : "edx");
  return has_cpuid_bit(feature.leaf, feature.word, feature.bit) && (state & feature.state) == feature.state;
}

#elif defined(__APPLE__)

struct CpuFeature {
  const char* name;
  const char* setting;
};

// Every Mac has the instructions of the M1, so only later ones are listed.
constexpr CpuFeature kNeededFeatures[] = {
#ifdef __ARM_FEATURE_MATMUL_INT8
    {"i8mm", "hw.optional.arm.FEAT_I8MM"},
#endif
#ifdef __ARM_FEATURE_BF16_VECTOR_ARITHMETIC
    {"bf16", "hw.optional.arm.FEAT_BF16"},
#endif
    {},
};

CROSSTORCH_ANY_CPU bool cpu_has(const CpuFeature& feature) {
  int value = 0;
  std::size_t size = sizeof value;
  return sysctlbyname(feature.setting, &value, &size, nullptr, 0) == 0 && value != 0;
}

#else

struct CpuFeature {
  const char* name;  // As in /proc/cpuinfo.
  unsigned long word;
  unsigned bit;
};

// The cryptographic extensions are left out: many boards lack them, and no kernel of a model uses them.
constexpr CpuFeature kNeededFeatures[] = {
#ifdef __aarch64__
#ifdef __ARM_FEATURE_ATOMICS
    {"atomics", AT_HWCAP, 8},
#endif
#ifdef __ARM_FEATURE_FP16_SCALAR_ARITHMETIC
    {"fphp", AT_HWCAP, 9},
#endif
#ifdef __ARM_FEATURE_FP16_VECTOR_ARITHMETIC
    {"asimdhp", AT_HWCAP, 10},
#endif
#ifdef __ARM_FEATURE_QRDMX
    {"asimdrdm", AT_HWCAP, 12},
#endif
#ifdef __ARM_FEATURE_COMPLEX
    {"fcma", AT_HWCAP, 14},
#endif
#ifdef __ARM_FEATURE_RCPC
    {"lrcpc", AT_HWCAP, 15},
#endif
#ifdef __ARM_FEATURE_DOTPROD
    {"asimddp", AT_HWCAP, 20},
#endif
#ifdef __ARM_FEATURE_SVE
    {"sve", AT_HWCAP, 22},
#endif
#ifdef __ARM_FEATURE_FP16_FML
    {"asimdfhm", AT_HWCAP, 23},
#endif
#ifdef __ARM_FEATURE_SVE2
    {"sve2", AT_HWCAP2, 1},
#endif
#ifdef __ARM_FEATURE_MATMUL_INT8
    {"i8mm", AT_HWCAP2, 13},
#endif
#ifdef __ARM_FEATURE_BF16_VECTOR_ARITHMETIC
    {"bf16", AT_HWCAP2, 14},
#endif
#elif defined(__arm__)
#ifdef __ARM_NEON
    {"neon", AT_HWCAP, 12},
#endif
#ifdef __ARM_FEATURE_FMA
    {"vfpv4", AT_HWCAP, 16},
#endif
#ifdef __ARM_FEATURE_IDIV
    {"idiva", AT_HWCAP, 17},
#endif
#endif
    {},
};

CROSSTORCH_ANY_CPU bool cpu_has(const CpuFeature& feature) {
  return ((getauxval(feature.word) >> feature.bit) & 1U) != 0;
}

#endif

}  // namespace

CROSSTORCH_ANY_CPU bool cpu_is_sufficient(char* message, std::size_t size) {
  char names[sizeof kNeededFeatures / sizeof kNeededFeatures[0] * 16];
  std::size_t length = 0;
  for (const CpuFeature* feature = kNeededFeatures; feature->name != nullptr; ++feature) {
    if (!cpu_has(*feature)) length += std::snprintf(names + length, sizeof names - length, " %s", feature->name);
  }
  if (length == 0) return true;
  std::snprintf(message, size,
                "this CPU lacks instructions that the model was compiled for:%s\n"
                "  help: deploy the model for this device's target, which `crosstorch probe` describes",
                names);
  return false;
}

}  // namespace crosstorch::runtime
