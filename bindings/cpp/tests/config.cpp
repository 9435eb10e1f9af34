#include "refusal.hpp"

TEST(Config, EachKindOfValueReachesTheLibrary) {
    const std::string awkward = "K\xc3\xb6ln \"a\\b\"\t\x01,:]}";
    fc::Config config(fc::Json(R"({"model": {"lags": 3, "horizon": 5}, "train": {"seed": 18446744073709551615}})"));
    config.lags(7).quantiles({0.1, 0.9}).ar_layers(8).target({"a", "b"}).series({}).static_("region").time(awkward);
    config.yearly_seasonality(false).weekly_seasonality(2).loss(fc::Loss::mae).learning_rate(1.0 / 3);
    config.epochs(4).epochs(fc::automatic).patience(3).patience(std::nullopt);

    const fc::Json all = config.resolved(), data = all["data"], model = all["model"], train = all["train"];
    EXPECT_EQ(model["lags"].integer(), 7);
    EXPECT_EQ(model["horizon"].integer(), 5);
    EXPECT_EQ(model["quantiles"].dump() + model["ar_layers"].dump(), "[0.1,0.9][8]");
    EXPECT_EQ(data["target"].dump() + data["series"].dump() + data["static"].dump(), R"(["a","b"][]["region"])");
    EXPECT_EQ(data["time"].string(), awkward);
    EXPECT_FALSE(model["yearly_seasonality"].boolean());
    EXPECT_EQ(model["weekly_seasonality"].integer(), 2);
    EXPECT_EQ(train["loss"].string() + train["epochs"].string(), "maeauto");
    EXPECT_EQ(train["learning_rate"].number(), 1.0 / 3);
    EXPECT_EQ(train["seed"].dump(), "18446744073709551615");
    EXPECT_TRUE(train["patience"].is_null());
}

TEST(Config, AnEmptyListIsNotAutomatic) {
    fc::Config config = fc::Config().kind(fc::Kind::deepar).scaling(fc::Scaling::robust).scaling(fc::automatic);
    const fc::Json model = config.time_features({}).lag_steps({1}).head(fc::Head::student_t).resolved()["model"];
    EXPECT_EQ(model["time_features"].dump() + model["lag_steps"].dump(), "[][1]");
    EXPECT_EQ(model["scaling"].string() + " " + model["head"].string(), "auto student_t");
    EXPECT_REFUSED(config.blocks(2).resolved(), fc::ConfigError, "model.blocks is a setting of nhits");
}

TEST(Config, RecordsReachTheLibrary) {
    fc::Config config;
    config.events({fc::Event("fair").dates({"2024-01-11", "2024-02-10"}).after(2), fc::Event("strike")});
    config.seasonalities(fc::Seasonality("monthly").period(30.5).harmonics(3).mode(fc::Mode::multiplicative));

    const fc::Json model = config.resolved()["model"];
    const std::vector<fc::Json> events = model["events"].items();
    EXPECT_EQ(events.at(0)["dates"].dump() + events[0]["after"].dump(), R"(["2024-01-11","2024-02-10"]2)");
    EXPECT_EQ(events.at(1)["name"].string(), "strike");
    EXPECT_EQ(model["seasonalities"].items().at(0)["mode"].string(), "multiplicative");
    EXPECT_REFUSED(config.covariates(fc::Covariate("price").lags(0)).resolved(), fc::ConfigError, "`price`");
}

TEST(Config, TheHostsLocaleChangesNothing) {
    struct German : std::numpunct<char> {
        char do_decimal_point() const override { return ','; }
        char do_thousands_sep() const override { return '.'; }
        std::string do_grouping() const override { return "\3"; }
    };
    const std::locale before = std::locale::global(std::locale(std::locale::classic(), new German));
    EXPECT_EQ(fc::Config().lags(1000).changepoint_range(0.5).json().dump(),
              R"({"model":{"changepoint_range":0.5,"lags":1000}})");
    EXPECT_EQ(fc::Json("1.125").number(), 1.125);
    std::locale::global(before);
}

TEST(Config, ABadValueNamesItsKey) {
    EXPECT_REFUSED(fc::Config().horizon(-1).resolved(), fc::ConfigError, "model.horizon");
    EXPECT_REFUSED(fc::Config().learning_rate(std::nan("")), fc::ConfigError, "train.learning_rate");
    EXPECT_REFUSED(fc::Config(fc::Json(R"({"model": {"lagz": 1}})")).resolved(), fc::ConfigError, "`model.lags`");
}

TEST(Json, EscapesBecomeUtf8) {
    EXPECT_EQ(fc::Json(R"("\u0041\u00f6\u20AC\ud83d\ude00\n\/\\")").string(),
              "A\xc3\xb6\xe2\x82\xac\xf0\x9f\x98\x80\n/\\");
}

TEST(Json, MalformedTextIsAnError) {
    for (const char *text : {"", "{", "[]", R"({"a"})", R"({"a":{},})", R"({"a":{"b":[1}})", R"({"a":{}}{})",
                             R"({"a\":{}})", R"({"\u12":{}})", R"({"\ud83d":{}})", R"({"\x":{}})", R"({a:{}})"}) {
        EXPECT_THROW(fc::Config{fc::Json(text)}, fc::FormatError) << text;
    }
    EXPECT_THROW(fc::Json("1.5").integer(), fc::FormatError);
    EXPECT_REFUSED(fc::Json(R"({"a": 1, "b": 2})")["c"], fc::ArgumentError, "a, b");
}

TEST(Library, DescribesItself) {
    EXPECT_NE(fc::version().find('.'), std::string::npos);
    EXPECT_EQ(fc::devices().items().at(0)["name"].string(), "cpu");
    EXPECT_EQ(fc::Config::schema()["properties"]["model"]["properties"]["horizon"]["default"].integer(), 1);
}
