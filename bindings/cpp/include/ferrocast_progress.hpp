// What trainers and backtests share: progress, cancellation and profiles. Include ferrocast.hpp, not this file.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>

#include "ferrocast_call.hpp"
#include "ferrocast_json.hpp"

namespace ferrocast {

enum class Phase : std::int32_t {
    range_test = FERROCAST_PHASE_RANGE_TEST, ///< Searching for a learning rate.
    training = FERROCAST_PHASE_TRAINING,
    done = FERROCAST_PHASE_DONE,
};

/// How far a fit has come.
struct Progress {
    Phase phase;
    std::uint64_t step, total_steps, epoch, total_epochs;
    double loss;
    double validation_loss; ///< NaN until there has been a validation.
    double learning_rate;
    std::chrono::duration<double> elapsed;

    bool done() const noexcept { return phase == Phase::done; }
};

/// Runs on the calling thread, ten times a second and once at the end. An exception that it throws stops the work
/// and reaches the caller, and the work can then carry on.
using Callback = std::function<void(const Progress &)>;

/// A flag by which any thread stops the trainers and backtests that watch it.
class CancelToken : public detail::Handle<ferrocast_cancel_token, ferrocast_cancel_token_free> {
public:
    using Handle::Handle;

    CancelToken() : Handle(detail::receive<ferrocast_cancel_token>(ferrocast_cancel_token_new)) {}

    /// Makes running and later work throw CancelledError.
    void cancel() const { detail::call(ferrocast_cancel_token_cancel, native_handle()); }

    /// Clears the flag, so that the work can carry on from where it stopped.
    void reset() const { detail::call(ferrocast_cancel_token_reset, native_handle()); }
};

/// Where the time of two profiles differs, and whether the work, the settings or the machine changed.
struct Comparison {
    double slowdown;  ///< 0.25 if the later run took a quarter longer.
    Json json;        ///< `actions` and `ops` have the largest difference first.
    std::string text; ///< The same, as tables for people.
};

/// Where a fit's time went.
class Profile {
public:
    explicit Profile(Json json) : json_(std::move(json)) {}

    /// Saved as a file, it is what the command line compares and what Perfetto opens as a trace.
    const Json &json() const & noexcept { return json_; }
    Json json() && noexcept { return std::move(json_); }

    /// Tables for people.
    std::string text() const { return detail::receive_text(ferrocast_profile_text, detail::c_text(json_.dump())); }

    Comparison compare(const Profile &later) const {
        const char *before = detail::c_text(json_.dump()), *after = detail::c_text(later.json_.dump());
        double slowdown = 0;
        Json shifts(detail::receive_text(ferrocast_profile_compare, before, after, &slowdown));
        return {slowdown, std::move(shifts), detail::receive_text(ferrocast_profile_compare_text, before, after)};
    }

private:
    Json json_;
};

namespace detail {

inline Progress converted(const ferrocast_progress &plain) {
    const std::chrono::duration<double> elapsed(plain.seconds);
    return {Phase{plain.phase}, plain.step, plain.total_steps, plain.epoch, plain.total_epochs,
            plain.loss, plain.validation_loss, plain.learning_rate, elapsed};
}

template <class Function, class... Arguments> Progress receive_progress(Function function, Arguments... arguments) {
    ferrocast_progress out{};
    out.size = sizeof out;
    call(function, arguments..., &out);
    return converted(out);
}

inline std::int32_t report(const ferrocast_progress *progress, void *callback) noexcept {
    return catching([&] { (*static_cast<const Callback *>(callback))(converted(*progress)); });
}

/// Work that the host advances. How it is cut up does not change the result.
template <class T, auto Free, auto Advance, auto SetCancelToken> class Work : public Handle<T, Free> {
public:
    using Handle<T, Free>::Handle;

    /// Takes at most `steps` steps, and at least one unless it is done.
    Progress advance(std::uint64_t steps) { return advance_within(std::max<std::uint64_t>(steps, 1), 0); }

    /// Works for about `time`, and for at least a millisecond unless it is done.
    Progress advance_for(std::chrono::milliseconds time) {
        return advance_within(0, static_cast<std::uint64_t>(std::max(time, std::chrono::milliseconds(1)).count()));
    }

    /// Watches `token`, which may be destroyed first.
    void set_cancel_token(const CancelToken &token) {
        call(SetCancelToken, this->native_handle(), token.native_handle());
    }

    void clear_cancel_token() { call(SetCancelToken, this->native_handle(), nullptr); }

protected:
    /// The loop is on this side of the ABI, so a callback's exception never unwinds through the library.
    void finish(const Callback &callback) {
        for (bool done = false; !done;) {
            const Progress progress = advance_within(0, callback ? 100 : 0);
            if (callback) callback(progress);
            done = progress.done();
        }
    }

private:
    Progress advance_within(std::uint64_t steps, std::uint64_t milliseconds) {
        return receive_progress(Advance, this->native_handle(), steps, milliseconds);
    }
};

} // namespace detail
} // namespace ferrocast
