#include <cmath>
#include <condition_variable>
#include <future>

#include "refusal.hpp"

namespace {

struct Broken {};

/// An all-reduce between two threads.
class Exchange {
public:
    fc::Group group(std::size_t rank) {
        return {rank, 2, [this](float *values, std::size_t count) { sum(values, count); }};
    }

    void sever() {
        const std::lock_guard lock(mutex_);
        broken_ = true;
        changed_.notify_all();
    }

private:
    void sum(float *values, std::size_t count) {
        std::unique_lock lock(mutex_);
        if (broken_) throw Broken{};
        if (float *other = std::exchange(waiting_, nullptr)) {
            for (std::size_t index = 0; index < count; index++) other[index] = values[index] += other[index];
            rounds_++;
            return changed_.notify_all();
        }
        waiting_ = values;
        const auto round = rounds_;
        changed_.wait(lock, [&] { return rounds_ != round || broken_; });
        if (rounds_ == round) throw Broken{};
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    float *waiting_ = nullptr;
    std::size_t rounds_ = 0;
    bool broken_ = false;
};

/// Series `first` up to `end`, each longer than the one before.
fc::Table series(int first, int end) {
    std::vector<std::int64_t> keys, times;
    std::vector<double> values;
    for (int key = first; key < end; key++) {
        for (int time = 0; time < 40 + 50 * key; time++) {
            keys.push_back(key);
            times.push_back(time);
            values.push_back(10 * (key + 1) + time % 7 + std::sin(time * time));
        }
    }
    return {fc::Column::integers("unique_id", keys), fc::Column::integers("ds", times),
            fc::Column::floats("y", values)};
}

fc::Config config(std::uint64_t steps) { return fc::Config().horizon(3).lags(7).steps(steps).learning_rate(0.01); }
constexpr std::uint64_t endless = 1'000'000'000;

std::future<fc::Model> fit(Exchange &exchange, std::size_t rank, std::uint64_t steps, fc::Callback callback = {}) {
    return std::async(std::launch::async, [=, &exchange] {
        const fc::Dataset shard(rank ? series(1, 3) : series(0, 1));
        fc::Trainer trainer(shard.in_group(exchange.group(rank)), config(steps));
        trainer.fit(callback);
        return trainer.model();
    });
}

std::vector<double> predicted(const fc::Model &model) { return model.predict(series(0, 3)).table().floats("forecast"); }

} // namespace

TEST(Group, UnevenShardsGiveTheModelOfOneProcess) {
    Exchange exchange;
    auto first = fit(exchange, 0, 150), second = fit(exchange, 1, 150);
    const auto together = predicted(first.get()), alone = predicted(fc::fit(series(0, 3), config(150)));
    EXPECT_EQ(predicted(second.get()), together);
    ASSERT_EQ(together.size(), 9u);
    for (std::size_t row = 0; row < 9; row++) EXPECT_NEAR(together[row], alone[row], 1e-3);
}

TEST(Group, TheAllReducesExceptionReachesTheCaller) {
    Exchange exchange;
    auto first = fit(exchange, 0, endless), second = fit(exchange, 1, endless, [&](auto &) { exchange.sever(); });
    EXPECT_THROW(first.get(), Broken);
    EXPECT_THROW(second.get(), Broken);
}

TEST(Group, ACallbacksExceptionCancelsTheOtherRank) {
    Exchange exchange;
    auto first = fit(exchange, 0, endless, [](auto &) { throw Broken{}; }), second = fit(exchange, 1, endless);
    EXPECT_THROW(first.get(), Broken);
    EXPECT_THROW(second.get(), fc::CancelledError);
}

TEST(Group, ItsFunctionLivesAsLongAsATrainer) {
    const auto witness = std::make_shared<int>();
    {
        fc::Trainer trainer(fc::Dataset(series(0, 1)).in_group({0, 1, [witness](float *, std::size_t) {}}), config(5));
        EXPECT_EQ(witness.use_count(), 2);
    }
    EXPECT_EQ(witness.use_count(), 1);
    EXPECT_REFUSED(fc::Dataset(series(0, 1)).in_group({0, 1, {}}), fc::ArgumentError, "all_reduce");
}
