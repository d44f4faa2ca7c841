// Running the tests and reporting them.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>

// Runs the test, which throws if it fails, and prints the result.
void check(const char* name, const std::function<void()>& test);

#define EXPECT(...) \
  ((__VA_ARGS__) ? void() : throw std::logic_error("line " + std::to_string(__LINE__) + ": " #__VA_ARGS__))

// The message of the exception that `action` throws, or "" if it throws none.
std::string message_of(const std::function<void()>& action);

// One for each test file.
void test_activation();
void test_attention();
void test_buffer();
void test_conversion();
void test_convolution();
void test_cores();
void test_executor();
void test_fourier();
void test_gradients();
void test_linear();
void test_linear_algebra();
void test_matmul();
void test_openmp();
void test_packed_filter();
void test_quantized();
void test_selection();
void test_sleef();
void test_tensor();
void test_thread_pool();
