/* The native methods of Model.java. */
#include <jni.h>
#include <stdlib.h>

#include "model.h"

typedef struct {
  ct_model* model;
  ct_instance* instance;
  const ct_entry* entry;
} Session;

static void fail(JNIEnv* java, const char* message) {
  (*java)->ThrowNew(java, (*java)->FindClass(java, "java/lang/IllegalStateException"), message);
}

JNIEXPORT jint JNICALL Java_example_Model_padding(JNIEnv* java, jclass type, jobject buffer) {
  return (jint)(-(uintptr_t)(*java)->GetDirectBufferAddress(java, buffer) % 16);
}

JNIEXPORT void JNICALL Java_example_Model_free(JNIEnv* java, jclass type, jlong handle) {
  Session* session = (Session*)handle;
  if (session == NULL) return;
  ct_instance_free(session->instance);
  ct_model_free(session->model);
  free(session);
}

JNIEXPORT jlong JNICALL Java_example_Model_open(JNIEnv* java, jclass type, jobject weights) {
  Session* session = calloc(1, sizeof(Session));
  if (session != NULL &&
      ct_model_open_memory(model_definition(), (*java)->GetDirectBufferAddress(java, weights),
                           (*java)->GetDirectBufferCapacity(java, weights), &session->model) == CT_OK &&
      ct_model_entry(session->model, NULL, &session->entry) == CT_OK &&
      ct_instance_create(session->model, NULL, &session->instance) == CT_OK) {
    return (jlong)session;
  }
  fail(java, session == NULL ? "out of memory" : ct_error_message());
  Java_example_Model_free(java, type, (jlong)session);
  return 0;
}

static jfloatArray to_array(JNIEnv* java, const ct_tensor* tensor) {
  jsize count = 1;
  for (size_t i = 0; i < tensor->rank; ++i) count *= (jsize)tensor->shape[i];
  jfloatArray array = (*java)->NewFloatArray(java, count);
  if (array != NULL) (*java)->SetFloatArrayRegion(java, array, 0, count, tensor->data);
  return array;
}

JNIEXPORT jfloatArray JNICALL Java_example_Model_call(JNIEnv* java, jclass type, jlong handle, jfloatArray values,
                                                      jlongArray sizes) {
  const Session* session = (const Session*)handle;
  if (session == NULL || session->entry->output_types[0] != CT_FLOAT32) {
    fail(java, session == NULL ? "the model is closed" : "the model's output is not float32");
    return NULL;
  }
  jlong* shape = (*java)->GetLongArrayElements(java, sizes, NULL);
  const ct_tensor input = {CT_FLOAT32, (*java)->GetArrayLength(java, sizes), shape,
                           (*java)->GetFloatArrayElements(java, values, NULL)};
  ct_tensor output;
  const ct_status status = ct_run(session->instance, session->entry, &input, 1, &output, 1);
  (*java)->ReleaseFloatArrayElements(java, values, input.data, JNI_ABORT);
  (*java)->ReleaseLongArrayElements(java, sizes, shape, JNI_ABORT);
  if (status == CT_OK) return to_array(java, &output);
  fail(java, ct_error_message());
  return NULL;
}
