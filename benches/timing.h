// What the timed C programs share. Include it first.

#ifndef TIMING_H
#define TIMING_H

#define _POSIX_C_SOURCE 200809L
#include <ferrocast.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void check(ferrocast_error *error) {
    if (error) {
        fprintf(stderr, "error: %s\n", ferrocast_error_message(error));
        exit(EXIT_FAILURE);
    }
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#endif
