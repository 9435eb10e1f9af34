#include "refusal.hpp"

TEST(Fleets, EachSeriesHasItsOwnLineOrSaysWhyNot) {
    const std::vector<std::int64_t> keys{1, 1, 1, 1, 2, 2, 2, 2, 3}, times{1, 2, 3, 4, 1, 2, 3, 4, 4};
    const std::vector<double> values{1, 2, 3, 4, 80, 60, 40, 20, 7};
    const fc::Table table{fc::Column::integers("unique_id", keys), fc::Column::integers("ds", times),
                          fc::Column::floats("y", values)};
    const fc::Forecast forecast = fc::fit(table, fc::Config().per_series(true)).predict(table);
    const std::vector<double> next = forecast.table().floats("forecast");
    EXPECT_NEAR(next.at(0), 5, 1e-3);
    EXPECT_NEAR(next.at(1), 0, 1e-2);
    EXPECT_EQ(next.at(2), 7);
    EXPECT_EQ(forecast.status().text("status").at(2), "short");
    EXPECT_REFUSED(fc::fit(table, fc::Config().per_series(true).trend_sharing_penalty(1)), fc::ConfigError,
                   "share nothing");
}
