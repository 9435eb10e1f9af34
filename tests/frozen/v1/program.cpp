// A program for the first release. Later releases must build and run it unchanged.
#include <cmath>
#include <cstdlib>
#include <iostream>

#include <ferrocast.hpp>

namespace fc = ferrocast;
using Date = fc::Time<fc::Days>;

#define CHECK(...) expect(__VA_ARGS__, #__VA_ARGS__, __LINE__)

constexpr int days = 140;
constexpr Date start{fc::Days(19723)}; // 2024-01-01

static void expect(bool holds, const char *what, int line) {
    if (holds) return;
    std::cerr << "program.cpp:" << line << ": " << what << '\n';
    std::exit(1);
}

template <class Thrown, class Body> static bool throws(fc::ErrorCode code, Body body) {
    try {
        body();
    } catch (const Thrown &error) {
        return static_cast<const fc::Error &>(error).code() == code && *error.what();
    }
    return false;
}

static double price(int day) { return day * 7 % 11 / 5.0; }

static double truth(int store, int day) {
    return 50 + 20 * store + 0.1 * day + 5 * std::sin(6.283185307179586 * day / 7) - 3 * price(day);
}

static fc::Table rows(int first, int count, bool with_sales) {
    std::vector<std::string> stores;
    std::vector<Date> dates;
    std::vector<double> prices, sales;
    for (int row = 0; row < 2 * count; row++) {
        const int store = row / count, day = first + row % count;
        stores.push_back(store ? "south" : "north");
        dates.push_back(start + fc::Days(day));
        prices.push_back(price(day));
        sales.push_back(truth(store, day));
    }
    std::vector columns{fc::Column::text("store", stores), fc::Column::times("day", dates),
                        fc::Column::floats("price", prices)};
    if (with_sales) columns.push_back(fc::Column::floats("sales", sales));
    return fc::Table(columns);
}

static void check(const fc::Forecast &forecast) {
    const fc::Table table = forecast.table();
    const std::vector<fc::Field> fields = table.fields();
    CHECK(table.rows() == 14 && fields.size() == 5);
    CHECK(fields[1].name == "day" && fields[1].type == fc::ColumnType::times);
    CHECK(table.text("store").back() == "south" && table.times<fc::Days>("day")[0] == start + fc::Days(days));
    const auto values = table.floats("forecast"), low = table.floats("q0.1"), high = table.floats("q0.9");
    for (int row = 0; row < 14; row++) {
        CHECK(std::abs(values[row] - truth(row / 7, days + row % 7)) < 1.5 && low[row] <= high[row]);
    }
}

// Steps a fit, cancels it, and ends it from a checkpoint.
static fc::Model train(const fc::Dataset &dataset, fc::Config config) {
    config.solver(fc::Solver::gradient).epochs(100).learning_rate(0.02).optimizer(fc::Optimizer::adamw).seed(1);
    fc::Trainer first(dataset, config);
    const fc::CancelToken token;
    first.set_cancel_token(token);
    const fc::Progress early = first.advance(5);
    CHECK(early.phase == fc::Phase::training && early.step == 5 && early.total_epochs == 100 && early.loss > 0);
    token.cancel();
    CHECK(throws<fc::CancelledError>(fc::ErrorCode::cancelled, [&] { first.fit(); }));
    first.save_checkpoint("checkpoint");

    fc::Trainer trainer = fc::Trainer::resume(dataset, "checkpoint", config);
    CHECK(trainer.progress().step == 5 && trainer.advance_for(std::chrono::milliseconds(1)).elapsed.count() > 0);
    bool ended = false;
    trainer.fit([&](const fc::Progress &progress) { ended = progress.done(); });
    CHECK(ended && trainer.history().rows() == 100 && trainer.status().rows() == 2);
    CHECK(trainer.summary()["steps"].integer() == static_cast<std::int64_t>(early.total_steps));
    for (const fc::Warning &warning : trainer.warnings()) CHECK(!warning.code.empty() && !warning.message.empty());
    const fc::Profile profile = trainer.profile();
    CHECK(profile.compare(fc::Profile(profile.json())).slowdown == 0 && !profile.text().empty());
    return trainer.model();
}

static void load(const fc::Dataset &dataset) {
    const auto windows = fc::WindowOptions().lags(14).horizon(7).holdout(20).split(fc::Split::train);
    fc::Loader loader(fc::Source(dataset, windows), fc::LoaderOptions().batch_size(32).sampler(fc::Sampler::shuffled));
    std::size_t seen = 0;
    for (const fc::Batch &batch : loader.epoch()) {
        const fc::Array series = batch["series"], origin = batch["origin"], ahead = batch["future_target"];
        CHECK(ahead.dtype == fc::DType::float32 && ahead.shape[1] == 7 && !batch.gpu());
        for (std::size_t item = 0; item < origin.size(); item++, seen++) {
            const double planted = truth(series.values<std::int64_t>()[item], origin.values<std::int64_t>()[item]);
            CHECK(std::abs(ahead.values<float>()[7 * item] - planted) < 1e-3);
        }
    }
    CHECK(seen == 200 && loader.describe()["batches"].integer() == 7);
    loader.restore(loader.position());

    const std::int16_t labels[] = {3, 1, 4, 1};
    const auto chosen = fc::Loader(fc::Samples().array("y", labels, {4}).source()).take({{2, 0}}).next();
    CHECK((*chosen)["y"].values<std::int16_t>()[0] == 4);
}

int main() {
    CHECK(!fc::version().empty() && fc::devices().items()[0]["name"].string() == "cpu");
    const fc::Config config =
        fc::Config().time("day").target("sales").series("store").future("price").horizon(7).quantiles({0.1, 0.9});
    rows(0, days, true).write("sales.csv");
    const fc::Table table = fc::Table::read("sales.csv", config), future = rows(days, 7, false);
    const fc::Dataset dataset(table, config);
    CHECK(dataset.describe()["frequency"].string() == "D" && dataset.status().integers("rows")[1] == days);

    train(dataset, config).save("model");
    const fc::Model model = fc::Model::from_bytes(fc::Model::load("model").to_bytes());
    CHECK(model.describe()["kind"].string() == "additive" && model.evaluate(table)["mae"].number() < 1);
    check(model.predict(table, future));
    CHECK(model.predict(table, future).components().floats("trend").size() == 14);
    CHECK(fc::Trainer::warm(dataset.in_group({0, 1, [](float *, std::size_t) {}}), model).advance(1).step == 1);

    fc::Config fleet = config;
    fleet.per_series(true).growth(fc::Growth::linear).changepoints(fc::automatic).patience(std::nullopt);
    fleet.seasonalities(fc::Seasonality("weekly").harmonics(2).mode(fc::Mode::additive));
    check(fc::fit(table, fleet).predict(table, future));

    fc::Preparer("store", config).add(rows(0, 100, true)).finish();
    fc::Preparer::append("store").add(rows(100, days - 100, true)).finish();
    const fc::Dataset stored = fc::Dataset::open("store");
    fc::Predictor predictor(model);
    check(predictor.predict(stored, future));
    int parts = 0;
    for (const fc::Forecast &part : predictor.predict_parts(stored, future, 7)) parts += part.table().rows() == 7;
    CHECK(parts == 2 && predictor.hindcast(table).table().rows() == 280);

    fc::Backtest backtest(dataset, fc::BacktestOptions{14, 7, fc::Refit::full}, config);
    backtest.run();
    const fc::Json summary = backtest.summary();
    CHECK(summary["mae"].number() < 1 && summary["baseline"]["mae"].number() > 2);
    CHECK(backtest.forecasts().rows() == 28 && backtest.by_series().rows() == 2 && backtest.by_step().rows() == 7);

    load(dataset);
    CHECK(fc::holidays("US", 2024).rows() >= 10 && fc::holiday_regions().rows() > 100);
    CHECK(throws<fc::ConfigError>(fc::ErrorCode::config, [] { fc::Config().horizon(0).resolved(); }));
    CHECK(throws<fc::DataError>(fc::ErrorCode::data, [&] { model.predict(table); }));
    CHECK(throws<fc::NotFoundError>(fc::ErrorCode::not_found, [] { fc::Model::load("absent"); }));
    CHECK(throws<fc::FormatError>(fc::ErrorCode::format, [] { fc::Model::from_bytes("no model"); }));
    CHECK(throws<fc::ArgumentError>(fc::ErrorCode::argument, [&] { table.floats("absent"); }));
}
