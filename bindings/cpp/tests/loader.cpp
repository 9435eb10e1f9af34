#include <numeric>

#include "refusal.hpp"

using Origins = std::vector<std::int64_t>;

template <class Batch, class = void> constexpr bool has_views = false;
template <class Batch> constexpr bool has_views<Batch, std::void_t<decltype(std::declval<Batch>()["origin"])>> = true;
static_assert(has_views<const fc::Batch &> && !has_views<fc::Batch>, "a view of a temporary batch would dangle");

/// Each value is its own row number, and there are 16 windows.
static fc::Source ramp() {
    std::vector<std::int64_t> rows(20);
    std::iota(rows.begin(), rows.end(), 0);
    const fc::Table table{fc::Column::integers("ds", rows), fc::Column::floats("y", {rows.begin(), rows.end()})};
    return {fc::Dataset(table), fc::WindowOptions().lags(3).horizon(2).scaling(fc::Scaling::none)};
}

static Origins origins(fc::Epoch epoch) {
    Origins all;
    for (const fc::Batch &batch : epoch) {
        const fc::Array origin = batch["origin"];
        all.insert(all.end(), origin.values<std::int64_t>(), origin.values<std::int64_t>() + origin.size());
    }
    return all;
}

TEST(Loader, BatchesOutliveIt) {
    std::vector<fc::Batch> kept;
    const auto options = fc::LoaderOptions().batch_size(6).sampler(fc::Sampler::in_order);
    for (fc::Batch &batch : fc::Loader(ramp(), options).epoch()) {
        kept.push_back(std::move(batch));
    }
    ASSERT_EQ(kept.size(), 3u);
    const fc::Array past = kept[2]["past_target"];
    EXPECT_EQ(past.shape, (Origins{4, 3}));
    EXPECT_EQ(std::vector(past.values<float>(), past.values<float>() + 4), (std::vector<float>{12, 13, 14, 13}));
    EXPECT_REFUSED(past.values<double>(), fc::ArgumentError, "another type");
    EXPECT_REFUSED(kept[0]["y"], fc::ArgumentError, "the fields are past_target, past_observed");
}

TEST(Loader, ResumesAndTakesTheHostsChoices) {
    fc::Loader first(ramp(), fc::LoaderOptions().batch_size(5)), second(ramp(), fc::LoaderOptions().batch_size(5));
    first.set_epoch(2);
    fc::Epoch epoch = first.epoch();
    epoch.next();
    EXPECT_EQ(epoch.remaining(), 3u);
    EXPECT_EQ(first.position()["epoch"].integer(), 2);
    second.restore(first.position());
    EXPECT_EQ(origins(second.epoch()), origins(std::move(epoch)));
    EXPECT_REFUSED(fc::Loader(ramp()).restore(first.position()), fc::ConfigError, "`batch_size` was 5");

    EXPECT_EQ(origins(first.take({{4, 0}, {15}})), (Origins{7, 3, 18}));
    std::vector<double> weights(16);
    weights[2] = 1;
    EXPECT_EQ(origins(fc::Loader(ramp(), fc::LoaderOptions().sampler(fc::Sampler::weighted), weights).epoch()),
              Origins(16, 5));
}
