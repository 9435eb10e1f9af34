#include <numeric>

#include "refusal.hpp"

static const auto folder = std::filesystem::path(__FILE__).parent_path() / "../../../tests/data/samples";

TEST(Samples, ComeFromArraysAndFiles) {
    std::vector<std::int16_t> rows(20);
    std::iota(rows.begin(), rows.end(), std::int16_t{0});
    auto samples = fc::Samples().array("row", rows.data(), {20}).file(folder / "samples.h5", "x");
    samples.file(folder / "y.npy", "", "square").cache_mb(1);
    fc::Loader loader(samples.source(), fc::LoaderOptions().batch_size(8));
    int total = 0;
    for (const fc::Batch &batch : loader.epoch()) {
        for (std::size_t at = 0; at < batch["row"].size(); at++) {
            const int row = batch["row"].values<std::int16_t>()[at];
            EXPECT_EQ(batch["x"].values<float>()[6 * at + 5], static_cast<float>(10 * row + 5));
            EXPECT_EQ(batch["square"].values<std::int64_t>()[at], row * row);
            total += row;
        }
    }
    EXPECT_EQ(total, 190);
    EXPECT_REFUSED(fc::Samples().file(folder / "samples.h5", "\"z\"").source(), fc::DataError, "holds x, y");
}

TEST(Samples, AnHdf5FileIsATableToo) {
    EXPECT_EQ(fc::Table::read(folder / "table.h5").describe()["format"].string(), "hdf5");
}
