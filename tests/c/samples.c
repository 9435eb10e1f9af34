// Plain samples from an array in memory and from a .npy file.
#include "check.h"

enum { SAMPLES = 10 };

static void write_squares(const char *path) {
    const char header[] = "\x93NUMPY\x01\x00\x37\x00{'descr': '|u1', 'fortran_order': False, 'shape':(10,)}";
    FILE *file = fopen(path, "wb");
    CHECK(file && fwrite(header, sizeof header - 1, 1, file) == 1);
    for (int row = 0; row < SAMPLES; row++) fputc(row * row, file);
    CHECK(fclose(file) == 0);
}

int main(void) {
    const int32_t rows[SAMPLES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    const int64_t shape[] = {SAMPLES};
    const ferrocast_array array = {sizeof array, "row", FERROCAST_DTYPE_INT32, 1, shape, rows};
    const char *options = "{\"files\": [{\"path\": \"square.npy\"}]}";
    ferrocast_source *source;
    ferrocast_loader *loader;
    ferrocast_epoch *epoch;
    ferrocast_batch *batch;

    FAILS(ferrocast_source_from_samples(&array, 1, options, &source), NOT_FOUND, "square.npy");
    write_squares("square.npy");
    FAILS(ferrocast_source_from_samples(NULL, 1, NULL, &source), ARGUMENT, "arrays");
    FAILS(ferrocast_source_from_samples(&array, 1, NULL, NULL), ARGUMENT, "out");
    FAILS(ferrocast_source_from_samples(NULL, 0, "{\"file\": []}", &source), CONFIG, "did you mean `files`");
    OK(ferrocast_source_from_samples(&array, 1, options, &source));
    OK(ferrocast_loader_new(source, "{\"batch_size\": 10}", NULL, 0, &loader));
    OK(ferrocast_loader_begin(loader, &epoch));
    OK(ferrocast_epoch_next(epoch, 0, &batch));
    ferrocast_epoch_free(epoch);
    ferrocast_loader_free(loader);
    ferrocast_source_free(source);

    ferrocast_array row = {.size = sizeof row}, square = {.size = sizeof square};
    OK(ferrocast_batch_array(batch, 0, &row));
    OK(ferrocast_batch_array(batch, 1, &square));
    CHECK(strcmp(square.name, "square") == 0 && square.dtype == FERROCAST_DTYPE_UINT8 && square.shape[0] == SAMPLES);
    int total = 0;
    for (size_t at = 0; at < SAMPLES; at++) {
        const int32_t number = ((const int32_t *)row.data)[at];
        CHECK(((const uint8_t *)square.data)[at] == number * number);
        total += number;
    }
    CHECK(total == 45);
    ferrocast_batch_free(batch);
    return 0;
}
