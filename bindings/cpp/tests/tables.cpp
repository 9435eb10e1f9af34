#include "refusal.hpp"

using namespace std::chrono;
using Texts = std::vector<std::string>;
using Integers = std::vector<std::int64_t>;

TEST(Table, ColumnsComeBackWithTheirMissingValues) {
    const std::vector<fc::Time<fc::Days>> dates{fc::Time<fc::Days>(fc::Days(-1)), fc::Time<fc::Days>::min()};
    const fc::Table table{fc::Column::text("key", {"a", ""}), fc::Column::integers("n", {-3, fc::missing_integer}),
                          fc::Column::floats("y", {0.1, std::nan("")}), fc::Column::times("day", dates)};
    EXPECT_EQ(table.rows(), 2u);
    EXPECT_EQ(table.fields().at(3).type, fc::ColumnType::times);
    EXPECT_EQ(table.text("key"), (Texts{"a", ""}));
    EXPECT_EQ(table.integers("n"), (Integers{-3, fc::missing_integer}));
    EXPECT_EQ(table.floats("y")[0], 0.1);
    EXPECT_EQ(table.floats("n")[0], -3);
    EXPECT_TRUE(std::isnan(table.floats("y")[1]) && std::isnan(table.floats("n")[1]));
    EXPECT_TRUE(table.times<fc::Days>("day") == dates);
    EXPECT_EQ(table.times<seconds>("day")[0].time_since_epoch().count(), -86400);
    EXPECT_REFUSED(table.text("y"), fc::ArgumentError, "`y` holds floats, not text");
    EXPECT_REFUSED(table.floats("z"), fc::ArgumentError, "key, n, y, day");
}

template <class Duration> static fc::Table one_time(Duration since, const std::string &zone) {
    return {fc::Column::times("ds", std::vector{fc::Time<Duration>(since)}, zone)};
}

TEST(Table, TimesChangeUnitExactlyOrNotAtAll) {
    const hours time(24 * 20000);
    const std::string zone = "Asia/Tokyo";
    for (const fc::Table &table :
         {one_time(fc::Days(20000), zone), one_time(time, zone), one_time(milliseconds(time), zone),
          one_time(microseconds(time), zone), one_time(nanoseconds(time), zone)}) {
        EXPECT_EQ(table.times<hours>("ds")[0].time_since_epoch().count(), time.count());
        EXPECT_EQ(table.fields()[0].zone, zone);
    }
    EXPECT_REFUSED(one_time(milliseconds(1500), "").times<seconds>("ds"), fc::ArgumentError, "finer");
    EXPECT_REFUSED(one_time(fc::Days(200000), "").times<nanoseconds>("ds"), fc::LimitError, "too far");
    EXPECT_REFUSED(one_time(time, "Mars/Olympus"), fc::Error, "Mars/Olympus");
}

TEST(Table, FilesAndArrowStreams) {
    void *stream[5]; // the size of struct ArrowArrayStream
    {
        const auto table = fc::Table::from_bytes("ds;y\n01/02/2024;1,5\n", fc::Config().date_format("%d/%m/%Y"));
        EXPECT_EQ(table.describe()["format"].string(), "csv");
        EXPECT_TRUE(table.warnings().empty());
        table.write("table.parquet");
        table.to_arrow(reinterpret_cast<ArrowArrayStream *>(stream));
    }
    for (const fc::Table &table :
         {fc::Table::read("table.parquet"), fc::Table::from_arrow(reinterpret_cast<ArrowArrayStream *>(stream))}) {
        EXPECT_EQ(table.floats("y"), std::vector{1.5});
        EXPECT_EQ(table.times<fc::Days>("ds")[0].time_since_epoch().count(), 19754);
    }
}

TEST(Table, FaultsAreTypedExceptions) {
    EXPECT_REFUSED(fc::Table::read("absent.csv"), fc::NotFoundError, "absent.csv");
    EXPECT_REFUSED(fc::Table::read(std::string("a\0b", 3)), fc::ArgumentError, "NUL");
    EXPECT_THROW((fc::Table{fc::Column::floats("a", {1}), fc::Column::floats("b", {})}), fc::Error);
    try {
        fc::Dataset(fc::Table::from_bytes("ds,y\n2024-01-01,1\n2024-01-02,many\n"));
        FAIL();
    } catch (const fc::Error &error) {
        EXPECT_EQ(error.code(), fc::ErrorCode::data);
    }
}

TEST(Handle, UseAfterAMoveThrows) {
    static_assert(!std::is_copy_constructible_v<fc::Table> && std::is_nothrow_move_assignable_v<fc::Table>);
    static_assert(!std::is_copy_constructible_v<fc::Trainer> && std::is_nothrow_move_constructible_v<fc::Trainer>);
    fc::Table first{fc::Column::floats("y", {1})};
    fc::Table second = std::move(first);
    EXPECT_TRUE(second && !first);
    EXPECT_REFUSED(first.rows(), fc::ArgumentError, "moved from");
    EXPECT_REFUSED(fc::Dataset{first}, fc::ArgumentError, "moved from");
    first = std::move(second);
    EXPECT_EQ(first.rows(), 1u);
}
