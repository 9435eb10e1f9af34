// ferrocast for C++17: trains neural forecasting models inside any application. The manual is docs/embedding.md.
//
//   Table -> Dataset -> Trainer -> Model -> (Predictor) -> Forecast
//                    -> Source -> Loader -> Epoch -> Batch, for your own model
//
// Errors    Every failure throws a ferrocast::Error.
// Handles   are move-only, and using one that was moved from throws. Each keeps what it needs of the others.
// Threads   A Trainer, Predictor, Parts, Preparer, Backtest or Epoch serves one thread at a time, and throws BusyError
//           at a second. Everything else may be used from many threads at once.
#pragma once

#include "ferrocast_backtest.hpp"
#include "ferrocast_loader.hpp"
#include "ferrocast_model.hpp"
#include "ferrocast_preparer.hpp"
#include "ferrocast_samples.hpp"
#include "ferrocast_trainer.hpp"

namespace ferrocast {

/// The release of the loaded library, such as "1.2.3".
inline std::string version() { return ferrocast_version(); }

/// The devices that can train: an array of {name, description, instruction_set, threads, auto}. A GPU also
/// has memory_bytes.
inline Json devices() { return Json(detail::receive_text(ferrocast_devices)); }

/// The public holidays of a region such as "US" or "DE-BY": `date` and `holiday`. By default, in all covered years.
inline Table holidays(const std::string &region, int first_year = 0, int last_year = 0) {
    const int last = last_year == 0 ? first_year : last_year;
    return detail::receive_table(ferrocast_holidays, detail::c_text(region), first_year, last);
}

/// Every region whose holidays are known: `region`, `country`, `first_year` and `last_year`.
inline Table holiday_regions() { return detail::receive_table(ferrocast_holiday_regions); }

/// Trains a model on a table. For warnings, progress or a fit that can carry on, use a Trainer.
inline Model fit(const Table &table, const Config &config = {}) {
    Trainer trainer(Dataset(table, config), config);
    trainer.fit();
    return trainer.model();
}

} // namespace ferrocast
