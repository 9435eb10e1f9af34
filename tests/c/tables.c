// Tables in and out: plain columns, files, bytes and Arrow streams.
#include "check.h"

#include "arrow.h"
#include <errno.h>

static const char *const keys[] = {"Zürich", NULL, "Zürich"};
static const int64_t times[] = {1711846800000, 1711850400000, INT64_MIN};
static const int64_t counts[] = {INT64_MAX, INT64_MIN, -3};
static const double values[] = {0.1, NAN, -1e300};

static ferrocast_table *mixed_table(void) {
    ferrocast_column columns[] = {
        plain("key", FERROCAST_TYPE_TEXT, 0, keys, 3),
        plain("time", FERROCAST_TYPE_TIME, FERROCAST_UNIT_MILLISECONDS, times, 3),
        plain("count", FERROCAST_TYPE_INT64, 0, counts, 3),
        plain("value", FERROCAST_TYPE_FLOAT64, 0, values, 3),
    };
    columns[1].zone = "Europe/Berlin";
    ferrocast_table *table;
    OK(ferrocast_table_from_columns(columns, 4, &table));
    return table;
}

// Frees the table.
static void check_mixed(ferrocast_table *table) {
    size_t rows, columns;
    OK(ferrocast_table_shape(table, &rows, &columns));
    CHECK(rows == 3 && columns == 4);
    // All four first: what one call lends must survive the next.
    ferrocast_column key = column_named(table, "key"), time = column_named(table, "time");
    ferrocast_column count = column_named(table, "count"), value = column_named(table, "value");

    const char *const *labels = key.values;
    CHECK(key.type == FERROCAST_TYPE_TEXT && key.unit == 0 && !key.zone);
    CHECK(strcmp(labels[0], keys[0]) == 0 && !labels[1] && strcmp(labels[2], keys[2]) == 0);
    CHECK(time.type == FERROCAST_TYPE_TIME && time.unit == FERROCAST_UNIT_MILLISECONDS);
    CHECK(strcmp(time.zone, "Europe/Berlin") == 0 && memcmp(time.values, times, sizeof times) == 0);
    CHECK(count.type == FERROCAST_TYPE_INT64 && memcmp(count.values, counts, sizeof counts) == 0);
    const double *numbers = value.values;
    CHECK(value.type == FERROCAST_TYPE_FLOAT64 && numbers[0] == 0.1 && isnan(numbers[1]) && numbers[2] == -1e300);
    ferrocast_table_free(table);
}

static void plain_columns_are_copied(void) {
    check_mixed(mixed_table());

    double value = 1;
    ferrocast_column column = plain("y", FERROCAST_TYPE_FLOAT64, 0, &value, 1);
    ferrocast_table *table;
    OK(ferrocast_table_from_columns(&column, 1, &table));
    value = 2;
    CHECK(*(const double *)column_named(table, "y").values == 1);
    FAILS(ferrocast_table_column(table, 1, &column), ARGUMENT, "`index` is 1");
    ferrocast_table_free(table);
}

static ferrocast_error *beside_a_good_column(ferrocast_column column) {
    ferrocast_column columns[] = {plain("good", FERROCAST_TYPE_FLOAT64, 0, values, 3), column};
    ferrocast_table *table;
    return ferrocast_table_from_columns(columns, 2, &table);
}

static void a_bad_column_is_named(void) {
    const char *const latin1[] = {"a", "Z\xfcrich", "c"};
    FAILS(beside_a_good_column(plain(NULL, FERROCAST_TYPE_INT64, 0, counts, 3)), ARGUMENT, "column 1: `name` is NULL");
    FAILS(beside_a_good_column(plain("x", FERROCAST_TYPE_INT64, 0, NULL, 3)), ARGUMENT, "`values` is NULL");
    FAILS(beside_a_good_column(plain("x", 99, 0, counts, 3)), ARGUMENT, "`type` is 99");
    FAILS(beside_a_good_column(plain("x", FERROCAST_TYPE_TIME, 0, times, 3)), ARGUMENT, "`unit` is 0");
    FAILS(beside_a_good_column(plain("x", FERROCAST_TYPE_TEXT, 0, latin1, 3)), ARGUMENT, "row 2");
    FAILS(beside_a_good_column(plain("x", FERROCAST_TYPE_INT64, 0, counts, SIZE_MAX)), ARGUMENT, "negative");
    FAILS(beside_a_good_column(plain("x", FERROCAST_TYPE_INT64, 0, (const char *)counts + 1, 1)), ARGUMENT, "aligned");
    FAILS(beside_a_good_column(plain("x", FERROCAST_TYPE_INT64, 0, counts, 2)), DATA, "`x` has 2 rows");
    FAILS(beside_a_good_column((ferrocast_column){.name = "x"}), ARGUMENT, "`columns[1].size`");
}

static void structs_from_a_newer_header_work_unless_they_use_its_fields(void) {
    struct {
        ferrocast_column known;
        uint64_t newer;
    } columns[] = {
        {plain("count", FERROCAST_TYPE_INT64, 0, counts, 3), 0},
        {plain("value", FERROCAST_TYPE_FLOAT64, 0, values, 3), 0},
    };
    columns[0].known.size = columns[1].known.size = sizeof columns[0];
    ferrocast_table *table, *refused;
    OK(ferrocast_table_from_columns(&columns[0].known, 2, &table));
    columns[1].newer = 7;
    FAILS(ferrocast_table_from_columns(&columns[0].known, 2, &refused), ARGUMENT, "upgrade");

    OK(ferrocast_table_column(table, 0, &columns[1].known));
    CHECK(strcmp(columns[1].known.name, "count") == 0);
    CHECK(columns[1].known.size == sizeof columns[1] && columns[1].newer == 7);
    ferrocast_column unsized = {0};
    FAILS(ferrocast_table_column(table, 0, &unsized), ARGUMENT, "`column->size` is 0");
    ferrocast_table_free(table);
}

static void files_and_bytes_are_read(void) {
    ferrocast_table *table = mixed_table();
    OK(ferrocast_table_write(table, "mixed.parquet"));
    ferrocast_table_free(table);
    OK(ferrocast_table_read("mixed.parquet", NULL, &table));
    check_mixed(table);
    FAILS(ferrocast_table_read("absent.csv", NULL, &table), NOT_FOUND, "absent.csv");

    const char csv[] = "ds;y\n2024-01-01;1,5\n2024-01-02;2,25\n";
    OK(ferrocast_table_from_bytes(csv, strlen(csv), NULL, &table));
    CHECK(((const int64_t *)column_named(table, "ds").values)[0] == FIRST_DAY);
    CHECK(((const double *)column_named(table, "y").values)[1] == 2.25);
    SAYS(ferrocast_table_describe(table, &text), "\";\"");
    SAYS(ferrocast_table_warnings(table, &text), "[]");
    ferrocast_table_free(table);
}

static void an_arrow_stream_outlives_its_table(void) {
    ferrocast_table *table = mixed_table();
    struct ArrowArrayStream stream, copy;
    OK(ferrocast_table_to_arrow(table, &stream));
    OK(ferrocast_table_to_arrow(table, &copy));
    ferrocast_table_free(table);

    struct ArrowSchema schema;
    struct ArrowArray batch;
    CHECK(stream.get_schema(&stream, &schema) == 0 && schema.n_children == 4);
    CHECK(strcmp(schema.children[1]->format, "tsm:Europe/Berlin") == 0);
    CHECK(stream.get_next(&stream, &batch) == 0 && batch.length == 3);
    CHECK(batch.children[2]->null_count == 1 && ((const int64_t *)batch.children[2]->buffers[1])[2] == -3);
    schema.release(&schema);
    batch.release(&batch);
    CHECK(stream.get_next(&stream, &batch) == 0 && !batch.release);
    stream.release(&stream);

    OK(ferrocast_table_from_arrow(&copy, &table));
    check_mixed(table);
    CHECK(!copy.release);
    FAILS(ferrocast_table_from_arrow(&copy, &table), ARGUMENT, "released");
}

// A host's own stream: two batches of one float column, or a failure in place of the second.
static struct {
    int batches, fails, live;
} host;

static void release_schema(struct ArrowSchema *schema) { schema->release = NULL; }
static void release_child(struct ArrowArray *array) { array->release = NULL; }
static const char *last_error(struct ArrowArrayStream *stream) { return stream ? "the source went away" : NULL; }

static void release_batch(struct ArrowArray *array) {
    array->release = NULL;
    host.live--;
}

static void release_stream(struct ArrowArrayStream *stream) {
    stream->release = NULL;
    host.live--;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    static struct ArrowSchema child = {.format = "f", .name = "y", .release = release_schema}, *children = &child;
    (void)stream;
    *out = (struct ArrowSchema){.format = "+s", .n_children = 1, .children = &children, .release = release_schema};
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    static const float floats[] = {1, 2, 3, 4};
    static const void *buffers[] = {NULL, floats};
    static struct ArrowArray slices[2], *children[] = {&slices[0], &slices[1]};
    (void)stream;
    int batch = host.batches++;
    if (batch == 1 && host.fails) return EIO;
    *out = (struct ArrowArray){0};
    if (batch < 2) {
        slices[batch] = (struct ArrowArray){2, 0, 2 * batch, 2, 0, buffers, NULL, NULL, release_child, NULL};
        *out = (struct ArrowArray){2, 0, 0, 1, 1, buffers, &children[batch], NULL, release_batch, NULL};
        host.live++;
    }
    return 0;
}

static ferrocast_error *from_host(int fails, ferrocast_table **out) {
    struct ArrowArrayStream stream = {get_schema, get_next, last_error, release_stream, NULL};
    host.batches = 0;
    host.fails = fails;
    host.live++;
    return ferrocast_table_from_arrow(&stream, out);
}

static void a_hosts_arrow_stream_is_released_once_whatever_happens(void) {
    ferrocast_table *table;
    OK(from_host(0, &table));
    ferrocast_column column = column_named(table, "y");
    CHECK(column.rows == 4 && memcmp(column.values, (double[]){1, 2, 3, 4}, 4 * sizeof(double)) == 0);
    ferrocast_table_free(table);
    CHECK(host.live == 0);
    FAILS(from_host(1, &table), DATA, "the source went away");
    CHECK(host.live == 0);
    FAILS(from_host(0, NULL), ARGUMENT, "`out`");
    CHECK(host.live == 0);
}

int main(void) {
    plain_columns_are_copied();
    a_bad_column_is_named();
    structs_from_a_newer_header_work_unless_they_use_its_fields();
    files_and_bytes_are_read();
    an_arrow_stream_outlives_its_table();
    a_hosts_arrow_stream_is_released_once_whatever_happens();
    return 0;
}
