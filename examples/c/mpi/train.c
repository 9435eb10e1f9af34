// Trains one model over MPI. Each rank reads a file of its own, with whole series; or all read the same one.
//
//   mpicc examples/c/mpi/train.c $(pkg-config --cflags --libs ferrocast) -o train
//   mpirun -n 2 ./train '{"model": {"kind": "nhits", "horizon": 28}}' sales.ferrocast north.csv south.csv

#include <ferrocast.h>
#include <inttypes.h>
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

// A rank that only exited would leave the others waiting for it.
static void check(ferrocast_error *error) {
    if (error) {
        fprintf(stderr, "error: %s\n", ferrocast_error_message(error));
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

static int32_t all_reduce(float *values, size_t count, void *communicator) {
    if (count > INT_MAX) return MPI_ERR_COUNT;
    return MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_FLOAT, MPI_SUM, *(MPI_Comm *)communicator);
}

int main(int argc, char **argv) {
    // The library computes on threads of its own, but calls all_reduce only on this one.
    int provided, rank, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &ranks);
    if (argc != 4 && argc != 3 + ranks) {
        if (rank == 0) fprintf(stderr, "usage: %s CONFIG MODEL DATA..., with one DATA or one for each rank\n", argv[0]);
        MPI_Finalize();
        return EXIT_FAILURE;
    }
    const char *config = argv[1], *model_path = argv[2], *data_path = argv[argc == 4 ? 3 : 3 + rank];

    ferrocast_table *table;
    ferrocast_dataset *shard, *dataset;
    ferrocast_trainer *trainer;
    check(ferrocast_table_read(data_path, config, &table));
    check(ferrocast_dataset_new(table, config, &shard));
    check(ferrocast_dataset_in_group(shard, (size_t)rank, (size_t)ranks, all_reduce, NULL, &world, &dataset));
    check(ferrocast_trainer_new(dataset, config, &trainer));
    ferrocast_dataset_free(dataset);
    ferrocast_dataset_free(shard);
    ferrocast_table_free(table);

    // All ranks pause at the same step, and see the same progress.
    ferrocast_progress progress = {.size = sizeof progress};
    do {
        check(ferrocast_trainer_advance(trainer, 0, 1000, &progress));
        if (rank == 0) {
            printf("step %" PRIu64 " of %" PRIu64 ", loss %.5f\n", progress.step, progress.total_steps, progress.loss);
        }
    } while (progress.phase != FERROCAST_PHASE_DONE);

    // Every rank has the whole model, so one of them saves it.
    if (rank == 0) {
        ferrocast_model *model;
        check(ferrocast_trainer_model(trainer, &model));
        check(ferrocast_model_save(model, model_path));
        ferrocast_model_free(model);
    }
    ferrocast_trainer_free(trainer);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
