// These instructions return their second operand if either is NaN. XNNPACK's SSE kernels pass the sum first and the
// limit second, so the operands are swapped to keep a NaN, as the kernels for later instruction sets do.
#pragma once

#include <xmmintrin.h>

#define _mm_max_ps(sum, limit) _mm_max_ps(limit, sum)
#define _mm_min_ps(sum, limit) _mm_min_ps(limit, sum)
