// Training. Include ferrocast.hpp, not this file.
#pragma once

#include "ferrocast_model.hpp"
#include "ferrocast_progress.hpp"

namespace ferrocast {

/// A fit in progress. It works only inside `fit`, `advance` and `advance_for`.
class Trainer : public detail::Work<ferrocast_trainer, ferrocast_trainer_free, ferrocast_trainer_advance,
                                    ferrocast_trainer_set_cancel_token> {
public:
    using Work::Work;

    explicit Trainer(const Dataset &dataset, const Config &config = {})
        : Work(detail::receive<ferrocast_trainer>(ferrocast_trainer_new, dataset.native_handle(),
                                                  detail::c_text(config.json().dump()))) {}

    /// Starts from a model's weights and settings, with `changes` on top. Make the dataset with `model.config()`.
    static Trainer warm(const Dataset &dataset, const Model &model, const Config &changes = {}) {
        return Trainer(detail::receive<ferrocast_trainer>(ferrocast_trainer_warm, dataset.native_handle(),
                                                          detail::c_text(changes.json().dump()),
                                                          model.native_handle()));
    }

    /// Carries on exactly from a checkpoint, which must come from the same data and configuration.
    static Trainer resume(const Dataset &dataset, const std::filesystem::path &checkpoint, const Config &config = {}) {
        return Trainer(detail::receive<ferrocast_trainer>(ferrocast_trainer_resume, dataset.native_handle(),
                                                          detail::c_text(config.json().dump()),
                                                          detail::c_text(detail::utf8(checkpoint))));
    }

    /// Scores every window of `table` after each epoch, in place of held-out steps. Call it before any training.
    void set_validation(const Table &table) {
        detail::call(ferrocast_trainer_set_validation, native_handle(), table.native_handle());
    }

    /// Trains to the end. The callback may use the trainer.
    void fit(const Callback &callback = {}) {
        // The library's loop tells the other ranks of a group when a callback stops this one.
        detail::call(ferrocast_trainer_fit, native_handle(), callback ? detail::report : nullptr,
                     const_cast<Callback *>(&callback));
    }

    Progress progress() const { return detail::receive_progress(ferrocast_trainer_progress, native_handle()); }

    /// A copy of the model as it stands, at any point in the fit. After DivergedError it has the last good weights.
    Model model() const { return Model(detail::receive<ferrocast_model>(ferrocast_trainer_model, native_handle())); }

    /// Writes all that `resume` needs. A failure leaves an older file whole.
    void save_checkpoint(const std::filesystem::path &path) {
        detail::call(ferrocast_trainer_save_checkpoint, native_handle(), detail::c_text(detail::utf8(path)));
    }

    /// The warnings so far, the dataset's included.
    std::vector<Warning> warnings() const {
        return detail::warnings(detail::receive_text(ferrocast_trainer_warnings, native_handle()));
    }

    /// A row for each series, which says how the fit treats it.
    Table status() const { return detail::receive_table(ferrocast_trainer_status, native_handle()); }

    /// The loss curve: epoch, step, seconds, learning_rate, loss, penalty, validation_loss, and the errors.
    Table history() const { return detail::receive_table(ferrocast_trainer_history, native_handle()); }

    /// The range test's curve: learning_rate, loss, smoothed. It has no rows if the learning rate was given.
    Table range_test() const { return detail::receive_table(ferrocast_trainer_range_test, native_handle()); }

    /// The fit so far: parameters, steps, loss, fit_seconds and more.
    Json summary() const { return Json(detail::receive_text(ferrocast_trainer_summary, native_handle())); }

    Profile profile() const { return Profile(Json(detail::receive_text(ferrocast_trainer_profile, native_handle()))); }
};

} // namespace ferrocast
