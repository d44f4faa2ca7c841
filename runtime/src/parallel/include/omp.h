// The OpenMP functions that Inductor's kernels call. openmp.cpp defines them.
#pragma once

extern "C" {
int omp_get_max_threads();
int omp_get_num_threads();
int omp_get_thread_num();
}
