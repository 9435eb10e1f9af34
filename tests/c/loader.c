// Batches of windows, as plain arrays and as DLPack tensors.
#include "check.h"

#include <pthread.h>

// From the DLPack specification.
typedef struct {
    void *data;
    int32_t device_type, device_id, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} DLTensor;

struct DLManagedTensor {
    DLTensor dl_tensor;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensor *);
};

struct DLManagedTensorVersioned {
    uint32_t major, minor;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensorVersioned *);
    uint64_t flags;
    DLTensor dl_tensor;
};

enum { LAGS = 14, WINDOWS = ROWS - LAGS - HORIZON + 1 };

static ferrocast_loader *new_loader(const char *options) {
    ferrocast_dataset *dataset = new_dataset();
    ferrocast_source *source;
    ferrocast_loader *loader;
    OK(ferrocast_source_from_dataset(dataset, "{\"lags\": 14, \"horizon\": 7}", &source));
    ferrocast_dataset_free(dataset);
    OK(ferrocast_loader_new(source, options, NULL, 0, &loader));
    ferrocast_source_free(source);
    return loader;
}

static ferrocast_array field(const ferrocast_batch *batch, const char *name) {
    ferrocast_array array = {.size = sizeof array};
    for (size_t index = 0; index == 0 || strcmp(array.name, name) != 0; index++) {
        OK(ferrocast_batch_array(batch, index, &array));
    }
    return array;
}

// Frees the epoch, and counts each origin.
static void tally(ferrocast_epoch *epoch, int batches, int *seen) {
    ferrocast_batch *batch;
    for (; batches != 0; batches--) {
        OK(ferrocast_epoch_next(epoch, 0, &batch));
        if (!batch) break;
        const ferrocast_array past = field(batch, "past_target");
        const int64_t *origins = field(batch, "origin").data;
        CHECK(past.dtype == FERROCAST_DTYPE_FLOAT32 && past.rank == 2 && past.shape[1] == LAGS);
        for (int64_t window = 0; window < past.shape[0]; window++) {
            CHECK(((const float *)past.data)[window * LAGS] == (float)truth((size_t)origins[window] - LAGS));
            seen[origins[window] - LAGS]++;
        }
        ferrocast_batch_free(batch);
    }
    ferrocast_epoch_free(epoch);
}

static void a_resumed_epoch_gives_the_windows_that_were_left(void) {
    ferrocast_loader *first = new_loader(NULL), *second = new_loader(NULL);
    ferrocast_epoch *epoch;
    int seen[WINDOWS] = {0};
    char *position;
    uint64_t remaining;
    SAYS(ferrocast_loader_describe(first, &text), "\"items\":260,\"batches\":9");
    OK(ferrocast_loader_set_epoch(first, 5));
    OK(ferrocast_loader_begin(first, &epoch));
    tally(epoch, 4, seen);
    OK(ferrocast_loader_position(first, &position));
    OK(ferrocast_loader_restore(second, position));
    OK(ferrocast_loader_begin(second, &epoch));
    ferrocast_string_free(position);
    ferrocast_loader_free(first);
    ferrocast_loader_free(second);
    OK(ferrocast_epoch_remaining(epoch, &remaining));
    CHECK(remaining == 5);
    tally(epoch, -1, seen);
    for (int window = 0; window < WINDOWS; window++) CHECK(seen[window] == 1);
}

static void *release(void *tensor) {
    ((struct DLManagedTensorVersioned *)tensor)->deleter(tensor);
    return NULL;
}

static void a_tensor_outlives_every_handle(void) {
    ferrocast_loader *loader = new_loader(NULL);
    ferrocast_epoch *epoch;
    ferrocast_batch *batch;
    struct DLManagedTensorVersioned *tensor, *none;
    struct DLManagedTensor *legacy;
    const int64_t items[] = {3, 100};
    OK(ferrocast_loader_begin_chosen(loader, &epoch));
    OK(ferrocast_epoch_submit(epoch, items, 2, NULL));
    OK(ferrocast_epoch_next(epoch, 0, &batch));
    OK(ferrocast_batch_to_dlpack(batch, 0, &tensor));
    OK(ferrocast_batch_to_legacy_dlpack(batch, 0, &legacy));
    FAILS(ferrocast_batch_to_dlpack(batch, ferrocast_batch_fields(batch), &none), ARGUMENT, "has 7 fields");
    CHECK(tensor->major == 1 && tensor->flags == 0 && tensor->dl_tensor.data == field(batch, "past_target").data);
    ferrocast_batch_free(batch);
    ferrocast_loader_free(loader);
    ferrocast_epoch_free(epoch);

    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, release, tensor) == 0 && pthread_join(thread, NULL) == 0);
    const DLTensor view = legacy->dl_tensor;
    CHECK(view.device_type == 1 && view.code == 2 && view.bits == 32 && view.lanes == 1 && view.ndim == 2);
    CHECK(view.shape[0] == 2 && view.strides[0] == LAGS && view.strides[1] == 1 && (uintptr_t)view.data % 64 == 0);
    CHECK(((float *)view.data)[LAGS + 1] == (float)truth(101));
    legacy->deleter(legacy);
}

int main(void) {
    a_resumed_epoch_gives_the_windows_that_were_left();
    a_tensor_outlives_every_handle();
    return 0;
}
