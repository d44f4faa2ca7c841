// Classifies JPEG photographs with the library that export_model.py describes. On the board, with libjpeg-dev:
//
//     cc photos.c -Iship/include ship/libclassifier.a -ljpeg -lm -pthread -o photos
//     ./photos ship/classifier.weights classes.txt *.jpg
#include <stdio.h>
#include <stdlib.h>
// jpeglib.h needs stdio.h first.
#include <jpeglib.h>

#include "classifier.h"

static void check(ct_status status) {
  if (status == CT_OK) return;
  fprintf(stderr, "error: %s\n", ct_error_message());
  exit(1);
}

static FILE* open_file(const char* path) {
  FILE* file = fopen(path, "rb");
  if (file != NULL) return file;
  perror(path);
  exit(1);
}

// Returns rows of RGB bytes for the caller to free. libjpeg ends the program if the file is no JPEG.
static unsigned char* read_photo(const char* path, int64_t shape[3]) {
  struct jpeg_decompress_struct jpeg;
  struct jpeg_error_mgr errors;
  FILE* file = open_file(path);
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_decompress(&jpeg);
  jpeg_stdio_src(&jpeg, file);
  jpeg_read_header(&jpeg, TRUE);
  jpeg.out_color_space = JCS_RGB;
  jpeg_start_decompress(&jpeg);
  shape[0] = jpeg.output_height;
  shape[1] = jpeg.output_width;
  shape[2] = 3;
  unsigned char* pixels = malloc(shape[0] * shape[1] * 3);
  while (pixels != NULL && jpeg.output_scanline < jpeg.output_height) {
    unsigned char* row = pixels + (jpeg.output_scanline * shape[1] * 3);
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  jpeg_destroy_decompress(&jpeg);
  fclose(file);
  return pixels;
}

static void print_class(const char* names, int64_t index) {
  char line[256] = "";
  FILE* file = open_file(names);
  while (index-- >= 0 && fgets(line, sizeof line, file) != NULL) continue;
  fclose(file);
  fputs(line, stdout);
}

int main(int argc, char** argv) {
  if (argc < 4) {
    fputs("usage: photos WEIGHTS CLASSES PHOTO.jpg...\n", stderr);
    return 2;
  }
  ct_model* model = NULL;
  ct_instance* instance = NULL;
  const ct_entry* entry = NULL;
  check(ct_model_open(classifier_definition(), argv[1], &model));
  check(ct_model_entry(model, NULL, &entry));
  check(ct_instance_create(model, NULL, &instance));
  for (int i = 3; i < argc; ++i) {
    int64_t shape[3];
    const ct_tensor photo = {CT_UINT8, 3, shape, read_photo(argv[i], shape)};
    ct_tensor result;
    check(ct_run(instance, entry, &photo, 1, &result, 1));
    free(photo.data);
    const float* shares = result.data;
    int64_t best = 0;
    for (int64_t each = 1; each < result.shape[0]; ++each) best = shares[each] > shares[best] ? each : best;
    printf("%s: %.0f%% ", argv[i], 100 * shares[best]);
    print_class(argv[2], best);
  }
  ct_instance_free(instance);
  ct_model_free(model);
  return 0;
}
