#include "refusal.hpp"

/// Thirty steps of one series, from `first` on.
static fc::Table store(const std::string &name, std::int64_t first) {
    std::vector<std::int64_t> steps;
    std::vector<double> values;
    for (std::int64_t step = first; step < first + 30; step++) {
        steps.push_back(step);
        values.push_back(static_cast<double>(name[0] + step % 7));
    }
    return fc::Table{fc::Column::text("unique_id", std::vector<std::string>(30, name)),
                     fc::Column::integers("ds", steps), fc::Column::floats("y", values)};
}

TEST(Disk, IsPreparedAppendedToAndForecastInParts) {
    const std::filesystem::path folder = "stores";
    std::filesystem::remove_all(folder);
    store("b", 0).write("b.csv");
    fc::Preparer preparer(folder);
    EXPECT_REFUSED(fc::Preparer{folder}, fc::BusyError, "");
    const fc::Dataset before = preparer.add("b.csv").add(store("a", 0)).finish();
    EXPECT_EQ(preparer.progress()["stage"].string(), "writing");
    fc::Preparer::append(folder).add(store("a", 30)).finish();
    const fc::Dataset dataset = fc::Dataset::open(folder);
    EXPECT_EQ(before.describe()["rows"].number(), 60);

    fc::Trainer trainer(dataset, fc::Config().lags(7).horizon(2));
    trainer.fit();
    fc::Predictor predictor(trainer.model());
    std::vector<std::vector<std::int64_t>> times;
    std::vector<double> joined;
    for (const fc::Forecast &part : predictor.predict_parts(dataset, 1)) {
        times.push_back(part.table().integers("ds"));
        for (const double value : part.table().floats("forecast")) joined.push_back(value);
    }
    EXPECT_EQ(times, (std::vector<std::vector<std::int64_t>>{{60, 61}, {30, 31}}));
    EXPECT_EQ(joined, predictor.predict(dataset).table().floats("forecast"));
    const fc::Table lone = store("b", 0);
    EXPECT_EQ(predictor.hindcast_parts(predictor.dataset(lone)).next()->table().floats("forecast"),
              predictor.hindcast(lone).table().floats("forecast"));
}

TEST(Disk, ACancelledPreparerLeavesNoDataset) {
    const fc::CancelToken token;
    fc::Preparer preparer("cancelled");
    preparer.set_cancel_token(token);
    preparer.add(store("a", 0));
    token.cancel();
    EXPECT_THROW(preparer.finish(), fc::CancelledError);
    EXPECT_THROW(fc::Dataset::open("cancelled"), fc::NotFoundError);
}
