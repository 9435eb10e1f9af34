// Each kind of failure has its code, and a message that names the cause.
#include "check.h"

#include <signal.h>
#include <sys/resource.h>

static void settings_are_checked_and_merged(void) {
    FAILS(ferrocast_config_check("{\"model\": {\"lagz\": 3}}"), CONFIG, "did you mean `model.lags`");
    FAILS(ferrocast_config_check("{"), CONFIG, "JSON");
    FAILS(ferrocast_config_check("\xff"), ARGUMENT, "`config` is not UTF-8");
    SAYS(ferrocast_config_merge(CONFIG, "{\"model\": {\"horizon\": 3}}", &text), "\"horizon\":3");
    SAYS(ferrocast_config_merge(CONFIG, "{\"model\": {\"horizon\": 3}}", &text), "\"lags\":14");
    SAYS(ferrocast_config_schema(&text), "\"learning_rate\"");
    SAYS(ferrocast_devices(&text), "\"cpu\"");
}

static ferrocast_error *start_fit(const char *csv, const char *config) {
    ferrocast_table *table = NULL;
    ferrocast_dataset *dataset = NULL;
    ferrocast_trainer *trainer = NULL;
    ferrocast_error *error = ferrocast_table_from_bytes(csv, strlen(csv), config, &table);
    if (!error) error = ferrocast_dataset_new(table, config, &dataset);
    if (!error) error = ferrocast_trainer_new(dataset, config, &trainer);
    ferrocast_table_free(table);
    ferrocast_dataset_free(dataset);
    ferrocast_trainer_free(trainer);
    return error;
}

static void bad_data_is_placed(void) {
    const char *three_days = "ds,y\n2024-01-01,1\n2024-01-02,2\n2024-01-03,3\n";
    FAILS(start_fit(three_days, "{\"data\": {\"target\": \"sales\"}}"), DATA, "`sales`");
    FAILS(start_fit(three_days, CONFIG), DATA, "rows");
    FAILS(start_fit("ds,y\n2024-01-01,1\n2024-01-02,many\n2024-01-03,3\n", NULL), DATA, "line 3");
    FAILS(start_fit("ds,y\n2024-01-01,1\n2024-01-02,2\n2024-01-02,3\n", NULL), DATA, "2024-01-02");
}

static void a_diverged_fit_keeps_finite_weights(void) {
    ferrocast_trainer *trainer =
        new_trainer("{" MODEL ", \"train\": {\"optimizer\": \"sgd\", \"loss\": \"mse\", \"learning_rate\": 1000}}");
    ferrocast_model *model;
    FAILS(ferrocast_trainer_fit(trainer, NULL, NULL), DIVERGED, "learning_rate");
    OK(ferrocast_trainer_model(trainer, &model));
    ferrocast_trainer_free(trainer);
    CHECK(isfinite(forecast_of(model).at[0]));
}

static void a_damaged_model_is_refused(void) {
    ferrocast_model *model = finish(new_trainer(CONFIG)), *refused;
    uint8_t *bytes;
    size_t size;
    OK(ferrocast_model_to_bytes(model, &bytes, &size));
    FAILS(ferrocast_model_from_bytes(bytes, size / 2, &refused), FORMAT, "model");
    bytes[size - 1] ^= 1;
    FAILS(ferrocast_model_from_bytes(bytes, size, &refused), FORMAT, "damaged");
    FAILS(ferrocast_model_load("absent.ferrocast", &refused), NOT_FOUND, "absent.ferrocast");
    ferrocast_bytes_free(bytes, size);
    ferrocast_model_free(model);
}

static void a_failed_save_keeps_the_old_file(void) {
    ferrocast_model *old = finish(new_trainer(CONFIG)), *other = finish(new_trainer("{" MODEL "}")), *loaded;
    OK(ferrocast_model_save(old, "model.ferrocast"));

    // A limit on this process's file sizes makes the write fail part of the way through, as a full disk does.
    struct rlimit usual;
    CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &usual) == 0);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){256, usual.rlim_max}) == 0);
    ferrocast_error *error = ferrocast_model_save(other, "model.ferrocast");
    CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
    FAILS(error, IO, "model.ferrocast");

    OK(ferrocast_model_load("model.ferrocast", &loaded));
    points kept = forecast_of(loaded);
    CHECK(same_bits(kept, forecast_of(old)) && !same_bits(kept, forecast_of(other)));
}

int main(void) {
    settings_are_checked_and_merged();
    bad_data_is_placed();
    a_diverged_fit_keeps_finite_weights();
    a_damaged_model_is_refused();
    a_failed_save_keeps_the_old_file();
    return 0;
}
