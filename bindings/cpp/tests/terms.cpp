#include <algorithm>
#include <numeric>

#include "refusal.hpp"

/// From 1 January 2024: a level of 100, with 20 more at two fairs.
static fc::Table visits(int first, int end) {
    std::vector<fc::Time<fc::Days>> days;
    std::vector<double> values;
    for (int day = first; day < end; day++) {
        days.emplace_back(fc::Days(19723 + day));
        values.push_back(100 + (day == 10 || day == 40 ? 20 : 0) + std::sin(day * day));
    }
    return {fc::Column::times("ds", days), fc::Column::floats("y", values)};
}

static fc::Config fairs() {
    return fc::Config().growth(fc::Growth::off).events(fc::Event("fair").dates({"2024-01-11", "2024-02-10"}));
}

TEST(Terms, AnEventShowsInTheComponentsAndParameters) {
    const fc::Config exact = fairs().quantiles(0.9).weight_decay(0);
    const fc::Model model = fc::fit(visits(0, 90), exact);
    const fc::Forecast hindcast = fc::Predictor(model).hindcast(visits(0, 90));
    const std::vector<double> fair = hindcast.components().floats("event_fair");
    EXPECT_NEAR(fair.at(40), 20, 2);
    EXPECT_EQ(fair.at(41), 0);
    EXPECT_EQ(hindcast.components(0.9).floats("q0.9"), hindcast.table().floats("q0.9"));

    const auto names = model.parameters().text("component");
    const auto row = static_cast<std::size_t>(std::find(names.begin(), names.end(), "event_fair") - names.begin());
    EXPECT_NEAR(model.parameters().floats("effect").at(row), fair[40], 1e-3);
    EXPECT_EQ(model.seasons().text("component").at(0), "season_weekly");
}

TEST(Terms, AValidationTableIsScoredAsEvaluateScoresIt) {
    fc::Trainer trainer(fc::Dataset(visits(0, 90)), fairs().epochs(5));
    trainer.set_validation(visits(90, 120));
    trainer.fit();
    const fc::Json scores = trainer.model().evaluate(visits(90, 120));
    EXPECT_EQ(scores["windows"].integer(), 30);
    EXPECT_NEAR(trainer.history().floats("validation_mae").back(), scores["mae"].number(), 1e-3);
}

static fc::Model tiny(fc::Kind kind) {
    return fc::fit(visits(0, 90), fc::Config().kind(kind).lags(7).horizon(2).hidden_size(4).steps(3).batch_size(8));
}

static double sum(const std::vector<double> &values) { return std::accumulate(values.begin(), values.end(), 0.0); }

TEST(Terms, ALonePathIsTheForecast) {
    fc::Predictor predictor(tiny(fc::Kind::deepar), fc::Config().samples(1).horizon(5));
    const fc::Forecast forecast = predictor.predict(visits(0, 90));
    EXPECT_NEAR(forecast.paths().floats("path_1").at(4), forecast.table().floats("forecast").at(4), 1e-3);
    EXPECT_REFUSED(forecast.attention(), fc::ArgumentError, "only tft");
}

TEST(Terms, ImportancesAndAttentionAreShares) {
    const fc::Forecast forecast = tiny(fc::Kind::tft).predict(visits(0, 90));
    std::vector<std::string> roles = forecast.importances().text("role");
    roles.erase(std::unique(roles.begin(), roles.end()), roles.end());
    EXPECT_NEAR(sum(forecast.importances().floats("importance")), static_cast<double>(roles.size()), 1e-4);
    EXPECT_NEAR(sum(forecast.attention().floats("attention")), 2, 1e-4);
    EXPECT_EQ(forecast.attention().integers("attended_step").at(0), -6);
}

TEST(Terms, HolidaysAreListed) {
    EXPECT_EQ(fc::holidays("DE-BY", 2024).text("holiday").at(1), "Epiphany");
    EXPECT_EQ(fc::holidays("DE", 2024, 2025).rows(), 18u);
    EXPECT_EQ(fc::holiday_regions().text("country").at(0), "Andorra");
    EXPECT_REFUSED(fc::holidays("Germny"), fc::ConfigError, "`DE`");
}

TEST(Terms, AModelFromACorpusTakesOtherTables) {
    const fc::Dataset early(visits(0, 40)), late(visits(40, 90));
    const auto config = fc::Config().kind(fc::Kind::lag_llama).lags(2).hidden_size(4).layers(1).samples(2).steps(3);
    fc::Trainer trainer(fc::Dataset::corpus({early, late}, {3, 1}), config);
    trainer.fit();
    const fc::Model model = trainer.model();
    const fc::Table other = visits(100, 130);
    auto backtest = fc::Backtest::from_model(fc::Dataset(other, model.config_for(other)), {1}, model);
    backtest.run();
    EXPECT_EQ(backtest.forecasts().floats("forecast"), model.predict(visits(100, 129)).table().floats("forecast"));
    EXPECT_REFUSED(fc::Dataset::corpus({early, late}, {1}), fc::ArgumentError, "one weight");
    EXPECT_REFUSED(fc::Model::from_tensors(config, model.to_bytes()), fc::FormatError, "unexpected: `checksum`");
}
