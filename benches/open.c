// Times the opening of a dataset on disk, and prints it as JSON.

#include "timing.h"

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s DIR\n", argv[0]);
        return EXIT_FAILURE;
    }
    ferrocast_dataset *dataset;
    double started = seconds();
    check(ferrocast_dataset_open(argv[1], &dataset));
    printf("{\"seconds\": %.6f}\n", seconds() - started);
    ferrocast_dataset_free(dataset);
    return EXIT_SUCCESS;
}
