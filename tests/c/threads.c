// Shared handles on many threads, exclusive handles on two, and a fork.
#include "check.h"

#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4 };

static ferrocast_trainer *finished;
static ferrocast_model *model;
static ferrocast_table *history;
static points expected;

static void *serve(void *unused) {
    ferrocast_predictor *predictor;
    OK(ferrocast_predictor_new(model, "{\"run\": {\"threads\": 1}}", &predictor));
    SAYS(ferrocast_predictor_config(predictor, &text), "\"threads\":1");
    for (int call = 0; call < 100; call++) {
        ferrocast_forecast *forecast;
        ferrocast_model *copy;
        CHECK(column_named(history, "y").rows == ROWS);
        OK(ferrocast_predictor_predict(predictor, history, NULL, &forecast));
        CHECK(same_bits(points_of(forecast), expected));
        OK(ferrocast_model_predict(model, history, NULL, &forecast));
        CHECK(same_bits(points_of(forecast), expected));
        OK(ferrocast_trainer_model(finished, &copy));
        ferrocast_model_free(copy);
    }
    ferrocast_predictor_free(predictor);
    return unused;
}

static void const_handles_serve_many_threads(void) {
    expected = forecast_of(finish(new_trainer(CONFIG)));
    history = new_table();
    finished = new_trainer(CONFIG);
    OK(ferrocast_trainer_fit(finished, NULL, NULL));
    OK(ferrocast_trainer_model(finished, &model));
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; index++) CHECK(pthread_create(&threads[index], NULL, serve, NULL) == 0);
    for (int index = 0; index < THREADS; index++) CHECK(pthread_join(threads[index], NULL) == 0);
    ferrocast_trainer_free(finished);
    ferrocast_model_free(model);
    ferrocast_table_free(history);
}

static void *train_until_cancelled(void *trainer) {
    ferrocast_error *error;
    // The main thread's polling may itself make this one busy.
    while (ferrocast_error_code(error = ferrocast_trainer_advance(trainer, 0, 0, NULL)) == FERROCAST_ERROR_BUSY) {
        ferrocast_error_free(error);
    }
    return error;
}

static void a_second_thread_gets_busy_and_can_cancel(void) {
    ferrocast_trainer *trainer = new_trainer(ENDLESS);
    ferrocast_cancel_token *token;
    OK(ferrocast_cancel_token_new(&token));
    OK(ferrocast_trainer_set_cancel_token(trainer, token));
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, train_until_cancelled, trainer) == 0);

    ferrocast_progress progress = {.size = sizeof progress};
    ferrocast_error *error;
    while (!(error = ferrocast_trainer_progress(trainer, &progress))) sched_yield();
    FAILS(error, BUSY, "trainer");
    FAILS(ferrocast_trainer_advance(trainer, 1, 0, NULL), BUSY, "trainer");

    void *outcome;
    OK(ferrocast_cancel_token_cancel(token));
    CHECK(pthread_join(thread, &outcome) == 0);
    FAILS(outcome, CANCELLED, "cancel");
    OK(ferrocast_cancel_token_reset(token));
    OK(ferrocast_trainer_advance(trainer, 1, 0, &progress));
    CHECK(progress.step > 0);
    ferrocast_cancel_token_free(token);
    ferrocast_trainer_free(trainer);
}

static int threads_in_this_process(void) {
    DIR *tasks = opendir("/proc/self/task");
    CHECK(tasks);
    int count = 0;
    for (struct dirent *task; (task = readdir(tasks));) count += task->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static void a_child_forked_after_a_threaded_fit_can_fit(void) {
    const char *wide = "{\"model\": {\"lags\": 64, \"horizon\": 7, \"ar_layers\": [512, 512]},"
                       " \"train\": {\"steps\": 4, \"batch_size\": 200, \"learning_rate\": 0.001},"
                       " \"run\": {\"threads\": 2}}";
    points parent = forecast_of(finish(new_trainer(wide)));
    CHECK(threads_in_this_process() > 1);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        alarm(120);
        CHECK(same_bits(forecast_of(finish(new_trainer(wide))), parent));
        CHECK(threads_in_this_process() > 1);
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0);
}

int main(void) {
    alarm(300); // Turns a deadlock into a failure.
    a_child_forked_after_a_threaded_fit_can_fit();
    const_handles_serve_many_threads();
    a_second_thread_gets_busy_and_can_cancel();
    return 0;
}
