// Times a fit by the host's own clock, from the file to the model. Prints that beside the fit's profile.

#include "timing.h"

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s DATA CONFIG_JSON\n", argv[0]);
        return EXIT_FAILURE;
    }
    const char *config = argv[2];
    ferrocast_table *table;
    ferrocast_dataset *dataset;
    ferrocast_trainer *trainer;
    ferrocast_model *model;
    ferrocast_progress progress = {.size = sizeof progress};
    char *profile;
    double started = seconds();
    check(ferrocast_table_read(argv[1], config, &table));
    check(ferrocast_dataset_new(table, config, &dataset));
    check(ferrocast_trainer_new(dataset, config, &trainer));
    check(ferrocast_trainer_advance(trainer, 0, 0, &progress));
    check(ferrocast_trainer_model(trainer, &model));
    double elapsed = seconds() - started;
    check(ferrocast_trainer_profile(trainer, &profile));
    printf("{\"wall_seconds\": %.6f, \"profile\": %s}\n", elapsed, profile);

    ferrocast_string_free(profile);
    ferrocast_model_free(model);
    ferrocast_trainer_free(trainer);
    ferrocast_dataset_free(dataset);
    ferrocast_table_free(table);
    return EXIT_SUCCESS;
}
