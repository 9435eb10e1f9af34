// Times training steps over MPI, and the all-reduce within them. Usage: steps DATA CONFIG STEPS
// Every rank reads DATA. Rank 0 prints the means for a step, as JSON.

#include "../timing.h"

#include <mpi.h>

typedef struct {
    double seconds, bytes, calls;
} traffic;

static int32_t all_reduce(float *values, size_t count, void *context) {
    traffic *sum = context;
    double started = seconds();
    int status = MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    sum->seconds += seconds() - started;
    sum->bytes += (double)(count * sizeof *values);
    sum->calls++;
    return status;
}

int main(int argc, char **argv) {
    int provided, rank, ranks;
    if (argc != 4) return EXIT_FAILURE;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    traffic sum = {0};
    ferrocast_table *table;
    ferrocast_dataset *own, *dataset;
    ferrocast_trainer *trainer;
    check(ferrocast_table_read(argv[1], argv[2], &table));
    check(ferrocast_dataset_new(table, argv[2], &own));
    check(ferrocast_dataset_in_group(own, (size_t)rank, (size_t)ranks, all_reduce, NULL, &sum, &dataset));
    check(ferrocast_trainer_new(dataset, argv[2], &trainer));

    uint64_t steps = strtoull(argv[3], NULL, 10);
    ferrocast_progress before = {.size = sizeof before}, after = before;
    check(ferrocast_trainer_advance(trainer, steps / 10 + 1, 0, &before));
    sum = (traffic){0};
    double started = seconds();
    check(ferrocast_trainer_advance(trainer, steps, 0, &after));
    double elapsed = seconds() - started, taken = (double)(after.step - before.step);

    char *summary;
    check(ferrocast_trainer_summary(trainer, &summary));
    if (rank == 0) {
        printf("{\"seconds\": %g, \"all_reduce_seconds\": %g, \"bytes\": %g, \"calls\": %g, \"summary\": %s}\n",
               elapsed / taken, sum.seconds / taken, sum.bytes / taken, sum.calls / taken, summary);
    }
    MPI_Finalize();
    return EXIT_SUCCESS;
}
