// The options of loaders, as typed setters. Include ferrocast.hpp, not this file.
// Generated from src/config by `make options`.
#pragma once

#include "ferrocast_config.hpp"

namespace ferrocast {

enum class Split { train, holdout };

constexpr const char *to_string(Split value) {
    switch (value) {
    case Split::train: return "train";
    case Split::holdout: return "holdout";
    }
    return "";
}

/// Which windows of a dataset a loader gives, and what it gives of each.
class WindowOptions : public detail::FlatSettings<WindowOptions> {
public:

    /// The steps before a window's origin. Default: 0.
    WindowOptions &lags(std::int64_t value) { return with("lags", value); }

    /// The steps from a window's origin on. Default: 1.
    WindowOptions &horizon(std::int64_t value) { return with("horizon", value); }

    /// The fewest steps that a series must have before an origin. The rest are padding. By default `lags`. Default:
    /// null.
    WindowOptions &min_lags(std::int64_t value) { return with("min_lags", value); }
    WindowOptions &min_lags(std::nullopt_t value) { return with("min_lags", value); }

    /// The fewest steps that a series must have from an origin on. By default `horizon`. With 0, each series' last
    /// window is the one to forecast. Default: null.
    WindowOptions &min_horizon(std::int64_t value) { return with("min_horizon", value); }
    WindowOptions &min_horizon(std::nullopt_t value) { return with("min_horizon", value); }

    /// Whether to cut each look-back to a random length from `min_lags` up, anew each time. Default: false.
    WindowOptions &random_lags(bool value) { return with("random_lags", value); }

    /// The steps between origins, counted back from each series' last. Default: 1.
    WindowOptions &stride(std::int64_t value) { return with("stride", value); }

    /// The steps at the end of each series that are set aside for validation. Default: 0.
    WindowOptions &holdout(std::int64_t value) { return with("holdout", value); }

    /// `train` gives the windows that end before the holdout, `holdout` those whose origin lies in it. Default:
    /// "train".
    WindowOptions &split(Split value) { return with("split", value); }

    /// How each window's target is scaled by its own look-back. Default: "none".
    WindowOptions &scaling(Scaling value) { return with("scaling", value); }

    /// For each of these numbers, every step also gets the target of so many steps earlier. Default: [].
    WindowOptions &lag_features(const List<std::int64_t> &value) { return with("lag_features", value); }

    /// The calendar features of every step. `auto` stands for those that suit the frequency. Default: [].
    WindowOptions &time_features(const List<TimeFeature> &value) { return with("time_features", value); }
};

enum class Sampler { shuffled, in_order, by_series, weighted, last };

constexpr const char *to_string(Sampler value) {
    switch (value) {
    case Sampler::shuffled: return "shuffled";
    case Sampler::in_order: return "in_order";
    case Sampler::by_series: return "by_series";
    case Sampler::weighted: return "weighted";
    case Sampler::last: return "last";
    }
    return "";
}

/// How a loader puts items into batches.
class LoaderOptions : public detail::FlatSettings<LoaderOptions> {
public:

    /// The items in a batch, on each rank. Default: 32.
    LoaderOptions &batch_size(std::int64_t value) { return with("batch_size", value); }

    /// The order of the items. `by_series` and `weighted` draw with replacement, and `last` gives each series' last
    /// window. Default: "shuffled".
    LoaderOptions &sampler(Sampler value) { return with("sampler", value); }

    /// With the epoch, it decides every random choice. Give all ranks the same. Default: 0.
    LoaderOptions &seed(std::int64_t value) { return with("seed", value); }

    /// Whether to leave out a last batch that is not full. Default: false.
    LoaderOptions &drop_last(bool value) { return with("drop_last", value); }

    /// A fixed number of full batches for each epoch, which carries on where the one before stopped. By default an
    /// epoch is one pass. Default: null.
    LoaderOptions &batches_per_epoch(std::int64_t value) { return with("batches_per_epoch", value); }
    LoaderOptions &batches_per_epoch(std::nullopt_t value) { return with("batches_per_epoch", value); }

    /// Which share of each epoch to give, from 0. Default: 0.
    LoaderOptions &rank(std::int64_t value) { return with("rank", value); }

    /// The number of ranks that share each epoch. Default: 1.
    LoaderOptions &world_size(std::int64_t value) { return with("world_size", value); }

    /// The threads that gather batches. `auto` is one for each core, up to 4. With 0 the caller gathers each batch when
    /// it asks. Default: "auto".
    LoaderOptions &threads(std::int64_t value) { return with("threads", value); }
    LoaderOptions &threads(Automatic value) { return with("threads", value); }

    /// The most batches to have ready or under way. `auto` goes by their size. Default: "auto".
    LoaderOptions &prefetch(std::int64_t value) { return with("prefetch", value); }
    LoaderOptions &prefetch(Automatic value) { return with("prefetch", value); }

    /// Where the batches are: `cpu`, `cuda`, or `cuda:N` for GPU number N. Default: "cpu".
    LoaderOptions &device(const std::string &value) { return with("device", value); }
};

} // namespace ferrocast
