#include <future>

#include "refusal.hpp"

using namespace std::chrono_literals;
using Date = fc::Time<fc::Days>;

/// 120 days of two series, each with one missing value.
static fc::Table sales() {
    std::vector<std::string> keys;
    std::vector<Date> days;
    std::vector<double> values;
    for (int row = 0; row < 240; row++) {
        keys.push_back(row % 2 ? "b" : "a");
        days.emplace_back(fc::Days(20000 + row / 2));
        values.push_back(row / 2 == 20 ? std::nan("") : 10 + row % 2 * 10 + row / 2 % 7 + std::sin(row * row));
    }
    return {fc::Column::text("unique_id", keys), fc::Column::times("ds", days), fc::Column::floats("y", values)};
}

static fc::Config quick() { return fc::Config().horizon(3).lags(7).quantiles({0.1, 0.9}).steps(400); }
static fc::Config endless() { return fc::Config().steps(1'000'000'000).learning_rate(0.001); }
static fc::Trainer start(const fc::Config &config) { return fc::Trainer(fc::Dataset(sales()), config); }

static std::vector<double> predicted(const fc::Model &model) {
    return model.predict(sales()).table().floats("forecast");
}

TEST(Trainer, ReportsOnItself) {
    const fc::Dataset dataset(sales());
    EXPECT_EQ(dataset.describe()["frequency"].string(), "D");
    EXPECT_EQ(dataset.status().integers("missing"), (std::vector<std::int64_t>{1, 1}));
    EXPECT_EQ(dataset.warnings().at(0).code, "missing_values");

    fc::Trainer trainer(dataset, quick());
    fc::Progress last{};
    trainer.fit([&](const fc::Progress &progress) {
        last = progress;
        EXPECT_EQ(trainer.progress().step, progress.step);
    });
    EXPECT_TRUE(last.done() && last.step == 400 && last.total_steps == 400 && last.elapsed > 0s);
    EXPECT_EQ(trainer.warnings().at(0).message, dataset.warnings()[0].message);
    EXPECT_EQ(trainer.status().text("unique_id"), (std::vector<std::string>{"a", "b"}));
    EXPECT_LT(trainer.history().floats("loss").back(), trainer.history().floats("loss").front());
    EXPECT_GT(trainer.range_test().rows(), 0u);
    EXPECT_EQ(trainer.summary()["steps"].integer(), 400);
    EXPECT_TRUE(std::isnan(trainer.summary()["validation_loss"].number()));

    const fc::Forecast forecast = trainer.model().predict(sales());
    EXPECT_TRUE(forecast.table().times<fc::Days>("ds").at(0) == Date(fc::Days(20120)));
    EXPECT_NEAR(forecast.table().floats("forecast").at(0), 10 + 120 % 7, 1.5);
    EXPECT_EQ(forecast.status().rows(), 2u);
    EXPECT_EQ(forecast.history().rows(), 240u);
    EXPECT_NO_THROW(forecast.warnings());
}

TEST(Trainer, ACallbacksExceptionReachesTheCaller) {
    struct Planted {};
    fc::Trainer trainer = start(endless());
    EXPECT_THROW(trainer.fit([](const fc::Progress &) { throw Planted{}; }), Planted);
    const std::uint64_t stopped = trainer.progress().step;
    EXPECT_EQ(trainer.advance(5).step, stopped + 5);
    EXPECT_FALSE(trainer.advance(0).done() || trainer.advance_for(0ms).done());
}

TEST(Trainer, AnotherThreadIsRefusedButCanCancel) {
    fc::Trainer trainer = start(endless());
    const fc::CancelToken token;
    trainer.set_cancel_token(token);
    // Of two endless fits, whichever comes second is refused, and cancels the other.
    const auto fit = [&] {
        try {
            trainer.fit();
        } catch (const fc::Error &error) {
            token.cancel();
            return error.code();
        }
        return fc::ErrorCode::internal;
    };
    auto other = std::async(std::launch::async, fit);
    const fc::ErrorCode mine = fit(), theirs = other.get();
    EXPECT_EQ(std::min(mine, theirs), fc::ErrorCode::cancelled);
    EXPECT_EQ(std::max(mine, theirs), fc::ErrorCode::busy);

    token.reset();
    const std::uint64_t step = trainer.advance(1).step;
    token.cancel();
    EXPECT_THROW(trainer.advance(1), fc::CancelledError);
    trainer.clear_cancel_token();
    EXPECT_EQ(trainer.advance(1).step, step + 1);
}

TEST(Trainer, AResumedFitEqualsAnUnbrokenOne) {
    fc::Trainer first = start(quick());
    while (first.advance(37).step < 100) {}
    first.save_checkpoint("checkpoint");
    auto second = fc::Trainer::resume(fc::Dataset(sales()), "checkpoint", quick());
    EXPECT_EQ(second.progress().step, first.progress().step);
    second.fit();
    EXPECT_EQ(predicted(second.model()), predicted(fc::fit(sales(), quick())));
    EXPECT_REFUSED(fc::Trainer::resume(fc::Dataset(sales()), "checkpoint", quick().seed(1)), fc::Error, "train.seed");
}

TEST(Trainer, AWarmStartBeginsAtTheModel) {
    const fc::Model model = fc::fit(sales(), quick());
    const auto changes = fc::Config().steps(1).learning_rate(1e-9);
    auto trainer = fc::Trainer::warm(model.dataset(sales()), model, changes);
    trainer.fit();
    EXPECT_NEAR(predicted(trainer.model()).at(5), predicted(model).at(5), 0.01);
}

TEST(Model, SurvivesFilesBytesAndThreads) {
    const fc::Model model = fc::fit(sales(), quick());
    model.save("model");
    const std::string bytes = model.to_bytes();
    EXPECT_EQ(predicted(fc::Model::load("model")), predicted(model));
    EXPECT_EQ(predicted(fc::Model::from_bytes(bytes)), predicted(model));
    EXPECT_THROW(fc::Model::from_bytes(bytes.substr(0, bytes.size() - 1)), fc::FormatError);
    EXPECT_EQ(model.describe()["kind"].string(), "additive");

    const auto serve = [&] { return fc::Predictor(model).predict(sales()).table().floats("forecast"); };
    auto first = std::async(std::launch::async, serve), second = std::async(std::launch::async, serve);
    EXPECT_EQ(first.get(), predicted(model));
    EXPECT_EQ(second.get(), predicted(model));
}

TEST(Predictor, AFutureTableMovesTheForecast) {
    std::string csv = "ds,promo,y\n";
    for (int row = 0; row < 100; row++) csv += std::to_string(row) + (row * row % 5 % 2 ? ",1,15\n" : ",0,10\n");
    const auto history = fc::Table::from_bytes(csv);
    const fc::Table future{fc::Column::integers("ds", {100, 101}), fc::Column::floats("promo", {0, 1})};
    const fc::Model model = fc::fit(history, fc::Config().future("promo"));
    fc::Predictor predictor(model, fc::Config().horizon(2));
    EXPECT_EQ(predictor.config().json()["model"]["horizon"].integer(), 2);
    EXPECT_NEAR(model.predict(history, future).table().floats("forecast").at(0), 10, 0.5);
    EXPECT_NEAR(predictor.predict(history, future).table().floats("forecast").at(1), 15, 0.5);
    EXPECT_REFUSED(predictor.predict(history), fc::DataError, "promo");
}

TEST(Backtest, ScoresItsOwnForecasts) {
    fc::Backtest backtest(fc::Dataset(sales()), {9, 3, fc::Refit::warm}, quick());
    EXPECT_THROW(backtest.summary(), fc::Error);
    backtest.run();
    const auto actual = backtest.forecasts().floats("actual"), forecast = backtest.forecasts().floats("forecast");
    ASSERT_EQ(actual.size(), 18u);
    double total = 0;
    for (std::size_t row = 0; row < 18; row++) total += std::abs(actual[row] - forecast[row]);
    EXPECT_NEAR(backtest.summary()["mae"].number(), total / 18, 1e-9);
    EXPECT_EQ(backtest.summary()["fits"].integer(), 3);
    EXPECT_EQ(backtest.by_series().rows(), 2u);
    EXPECT_EQ(backtest.by_step().rows(), 3u);
    EXPECT_FALSE(backtest.warnings().empty());
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "forward", backtest.profile().text());
}

TEST(Profile, AComparisonNamesTheChangedSetting) {
    const auto profile = [](int seed) {
        fc::Trainer trainer = start(quick().seed(seed));
        trainer.fit();
        return trainer.profile();
    };
    const fc::Profile before = profile(1), after = profile(2);
    const fc::Comparison comparison = before.compare(after);
    EXPECT_EQ(comparison.json["settings"].items().at(0)["key"].string(), "train.seed");
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "train.seed", comparison.text);
    EXPECT_NEAR(comparison.slowdown + 1, after.json()["wall_seconds"].number() / before.json()["wall_seconds"].number(),
                1e-9);
    EXPECT_THROW(before.compare(fc::Profile(fc::Json("{}"))), fc::FormatError);
}
