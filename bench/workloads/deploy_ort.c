// Runs a model in ONNX Runtime's library on one thread, with a getppid call as a mark before and after each run.
// usage: deploy_ort MODEL.onnx RUNS OUTPUT [INPUT.npy...]
// It writes as many bytes of the first output to OUTPUT as that file has. Python's wheels have no header, so the
// functions are named here by their positions in version 1 of the table OrtApi, which do not change.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
  kGetErrorMessage = 2,
  kCreateEnv = 3,
  kDisableTelemetryEvents = 6,
  kCreateSession = 7,
  kRun = 9,
  kCreateSessionOptions = 10,
  kSetIntraOpNumThreads = 24,
  kSessionGetOutputCount = 31,
  kSessionGetInputName = 36,
  kSessionGetOutputName = 37,
  kCreateTensorWithDataAsOrtValue = 49,
  kGetTensorMutableData = 51,
  kCreateCpuMemoryInfo = 69,
  kGetAllocatorWithDefaultOptions = 78,
};
enum { kFloat32 = 1, kInt64 = 7, kLogErrors = 3, kMostTensors = 8, kLargestFile = 1 << 24 };

// All arguments are pointers or integers, which aarch64 passes in the same registers with or without a prototype.
#pragma clang diagnostic ignored "-Wdeprecated-non-prototype"
typedef void* (*Function)();
struct ApiBase {
  const Function* (*get_api)(uint32_t version);
};
const struct ApiBase* OrtGetApiBase(void);  // NOLINT(readability-identifier-naming)

static const Function* api;

static void require(int condition, const char* message) {
  if (condition) return;
  fprintf(stderr, "error: %s\n", message);
  exit(1);
}

static void check(void* status) { require(status == NULL, status == NULL ? "" : api[kGetErrorMessage](status)); }

// The file holds float32 or int64, in the format that numpy.save writes.
static void* read_tensor(const char* path, void* memory) {
  FILE* file = fopen(path, "rb");
  char* bytes = calloc(kLargestFile, 1);
  require(file != NULL && bytes != NULL, path);
  const size_t size = fread(bytes, 1, kLargestFile - 1, file);
  fclose(file);
  char* header = bytes + 10;
  char* data = strchr(header, '\n') + 1;
  int64_t shape[kMostTensors];
  size_t rank = 0;
  for (char* next = strchr(header, '('); *next != ')'; ++rank) shape[rank] = strtol(next + 1, &next, 10);
  const int type = strstr(header, "<i8") != NULL ? kInt64 : kFloat32;
  void* tensor = NULL;
  check(api[kCreateTensorWithDataAsOrtValue](memory, data, size - (data - bytes), shape, rank, type, &tensor));
  return tensor;
}

static void write_output(void* tensor, const char* path) {
  void* data = NULL;
  check(api[kGetTensorMutableData](tensor, &data));
  struct stat status;
  FILE* file = fopen(path, "r+b");
  require(file != NULL && stat(path, &status) == 0, path);
  require(fwrite(data, status.st_size, 1, file) == 1 && fclose(file) == 0, path);
}

int main(int count, char** arguments) {
  require(count >= 4 && count < 4 + kMostTensors, "usage: deploy_ort MODEL.onnx RUNS OUTPUT [INPUT.npy...]");
  api = OrtGetApiBase()->get_api(1);
  void *environment, *options, *session, *memory, *allocator;
  check(api[kCreateEnv](kLogErrors, "", &environment));
  check(api[kDisableTelemetryEvents](environment));
  check(api[kCreateSessionOptions](&options));
  check(api[kSetIntraOpNumThreads](options, 1));
  check(api[kCreateSession](environment, arguments[1], options, &session));
  check(api[kCreateCpuMemoryInfo](0, 0, &memory));
  check(api[kGetAllocatorWithDefaultOptions](&allocator));
  char *input_names[kMostTensors], *output_names[kMostTensors];
  void* inputs[kMostTensors];
  const size_t input_count = count - 4;
  size_t output_count = 0;
  check(api[kSessionGetOutputCount](session, &output_count));
  for (size_t i = 0; i < input_count; ++i) {
    check(api[kSessionGetInputName](session, i, allocator, &input_names[i]));
    inputs[i] = read_tensor(arguments[4 + i], memory);
  }
  for (size_t i = 0; i < output_count; ++i) check(api[kSessionGetOutputName](session, i, allocator, &output_names[i]));
  void* outputs[kMostTensors] = {NULL};
  for (long run = strtol(arguments[2], NULL, 10); run > 0; --run) {
    getppid();
    check(api[kRun](session, NULL, input_names, inputs, input_count, output_names, output_count, outputs));
    getppid();
  }
  write_output(outputs[0], arguments[3]);
  return 0;
}
