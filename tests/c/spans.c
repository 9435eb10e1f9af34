// Windows over a host's own rows.
#include "check.h"

static const int64_t TIME[] = {0, 1, 3, 4}, ROW_SHAPE[] = {4}, SPAN_SHAPE[] = {2};
static const float SALES[] = {10, 11, 13, 14};
static const int32_t FIRST[] = {0, 2}, LAST[] = {3, 3}, SERIES[] = {0, 0};
static const ferrocast_array ARRAYS[] = {
    {sizeof(ferrocast_array), "sales", FERROCAST_DTYPE_FLOAT32, 1, ROW_SHAPE, SALES},
    {sizeof(ferrocast_array), "time", FERROCAST_DTYPE_INT64, 1, ROW_SHAPE, TIME},
    {sizeof(ferrocast_array), "first", FERROCAST_DTYPE_INT32, 1, SPAN_SHAPE, FIRST},
    {sizeof(ferrocast_array), "last", FERROCAST_DTYPE_INT32, 1, SPAN_SHAPE, LAST},
    {sizeof(ferrocast_array), "series", FERROCAST_DTYPE_INT32, 1, SPAN_SHAPE, SERIES},
};
static const char SPEC[] = "{\"split\": {\"min_past\": 1, \"max_future\": 1},"
                           " \"tracks\": [{\"array\": 0, \"past\": true, \"future\": false}]}";

static void a_gap_is_filled_and_a_short_past_is_padded(void) {
    const float expected[] = {10, 11, 11, 13, 13, 0, 0, 0};
    ferrocast_array past = {.size = sizeof past};
    ferrocast_source *source;
    ferrocast_loader *loader;
    ferrocast_epoch *epoch;
    ferrocast_batch *batch;
    OK(ferrocast_source_from_spans(ARRAYS, 5, SPEC, &source));
    OK(ferrocast_loader_new(source, "{\"sampler\": \"in_order\"}", NULL, 0, &loader));
    OK(ferrocast_loader_begin(loader, &epoch));
    OK(ferrocast_epoch_next(epoch, 0, &batch));
    OK(ferrocast_batch_array(batch, 0, &past));
    CHECK(strcmp(past.name, "past_sales") == 0 && past.rank == 2 && past.shape[0] == 2 && past.shape[1] == 4);
    CHECK(memcmp(past.data, expected, sizeof expected) == 0);
    ferrocast_batch_free(batch);
    ferrocast_epoch_free(epoch);
    ferrocast_loader_free(loader);
    ferrocast_source_free(source);
}

static void what_is_missing_is_named(void) {
    ferrocast_source *source;
    FAILS(ferrocast_source_from_spans(ARRAYS, 4, SPEC, &source), ARGUMENT, "`series`");
    FAILS(ferrocast_source_from_spans(ARRAYS, 5, "{\"tracks\": []}", &source), CONFIG, "`split`");
}

int main(void) {
    a_gap_is_filled_and_a_short_past_is_padded();
    what_is_missing_is_named();
    return 0;
}
