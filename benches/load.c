// Times the way from a file to a ready dataset. Prints the dataset's description with `seconds` added.

#include "timing.h"

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s DATA\n", argv[0]);
        return EXIT_FAILURE;
    }
    ferrocast_table *table;
    ferrocast_dataset *dataset;
    char *description;
    double started = seconds();
    check(ferrocast_table_read(argv[1], NULL, &table));
    check(ferrocast_dataset_new(table, NULL, &dataset));
    double elapsed = seconds() - started;
    check(ferrocast_dataset_describe(dataset, &description));
    // This brace replaces the description's own.
    printf("{\"seconds\": %.6f, %s\n", elapsed, description + 1);

    ferrocast_string_free(description);
    ferrocast_dataset_free(dataset);
    ferrocast_table_free(table);
    return EXIT_SUCCESS;
}
