// Columns on their way into a table, and times. Include ferrocast.hpp, not this file.
#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <ratio>
#include <string>
#include <utility>
#include <vector>

#include "ferrocast_error.hpp"

namespace ferrocast {

/// The same types as C++20's std::chrono::days and sys_time. `Time<D>::min()` is a missing time.
using Days = std::chrono::duration<std::chrono::hours::rep, std::ratio<86400>>;
template <class Duration> using Time = std::chrono::time_point<std::chrono::system_clock, Duration>;

/// A missing value in a column of integers.
inline constexpr std::int64_t missing_integer = std::numeric_limits<std::int64_t>::min();

enum class ColumnType : std::int32_t {
    floats = FERROCAST_TYPE_FLOAT64,
    integers = FERROCAST_TYPE_INT64,
    text = FERROCAST_TYPE_TEXT,
    times = FERROCAST_TYPE_TIME,
};

namespace detail {

/// Changes the unit of a count of time, exactly or not at all.
template <class To, class FromPeriod> To rescale(std::int64_t count, const std::string &column) {
    using Rep = typename To::rep;
    using Ratio = std::ratio_divide<FromPeriod, typename To::period>;
    static_assert(std::is_integral_v<Rep> && std::is_signed_v<Rep>, "times must count in signed integers");
    if (count % Ratio::den != 0) {
        throw ArgumentError("column `" + column + "` has times that need a finer std::chrono duration");
    }
    const std::int64_t whole = count / Ratio::den, reach = std::numeric_limits<Rep>::max() / Ratio::num;
    if (whole > reach || whole < -reach) {
        throw LimitError("column `" + column + "` has times too far from 1970 for their std::chrono duration");
    }
    return To(static_cast<Rep>(whole * Ratio::num));
}

} // namespace detail

/// A named vector, to make a Table of.
class Column {
public:
    /// NaN is missing.
    static Column floats(std::string name, std::vector<double> values) {
        Column column(std::move(name), ColumnType::floats);
        column.floats_ = std::move(values);
        return column;
    }

    /// `missing_integer` is missing.
    static Column integers(std::string name, std::vector<std::int64_t> values) {
        Column column(std::move(name), ColumnType::integers);
        column.integers_ = std::move(values);
        return column;
    }

    /// UTF-8. The empty string is missing.
    static Column text(std::string name, std::vector<std::string> values) {
        Column column(std::move(name), ColumnType::text);
        column.text_ = std::move(values);
        return column;
    }

    /// With a `zone` (an IANA name, or an offset such as "+01:00") these are instants, and days and seasons follow
    /// that zone's clocks. Without one they are wall-clock times, or dates if they count Days.
    template <class Duration>
    static Column times(std::string name, const std::vector<Time<Duration>> &values, std::string zone = "") {
        using Period = typename Duration::period;
        Column column(std::move(name), ColumnType::times);
        column.zone_ = std::move(zone);
        if constexpr (std::ratio_divide<Period, Days::period>::den == 1) {
            if (column.zone_.empty()) column.count<Days::period>(values, FERROCAST_UNIT_DAYS);
            else column.count<std::ratio<1>>(values, FERROCAST_UNIT_SECONDS);
        } else if constexpr (Period::den == 1) {
            column.count<std::ratio<1>>(values, FERROCAST_UNIT_SECONDS);
        } else if constexpr (std::milli::den % Period::den == 0) {
            column.count<std::milli>(values, FERROCAST_UNIT_MILLISECONDS);
        } else if constexpr (std::micro::den % Period::den == 0) {
            column.count<std::micro>(values, FERROCAST_UNIT_MICROSECONDS);
        } else {
            static_assert(std::nano::den % Period::den == 0, "times must be whole nanoseconds");
            column.count<std::nano>(values, FERROCAST_UNIT_NANOSECONDS);
        }
        return column;
    }

private:
    friend class Table;

    Column(std::string name, ColumnType type) : name_(std::move(name)), type_(type) {}

    template <class Unit, class Duration> void count(const std::vector<Time<Duration>> &values, std::int32_t unit) {
        using Ticks = std::chrono::duration<std::int64_t, Unit>;
        static_assert(std::is_integral_v<typename Duration::rep>, "times must count in integers");
        unit_ = unit;
        integers_.assign(values.size(), missing_integer);
        for (std::size_t row = 0; row < values.size(); row++) {
            if (values[row] == Time<Duration>::min()) continue;
            const std::int64_t ticks = values[row].time_since_epoch().count();
            integers_[row] = detail::rescale<Ticks, typename Duration::period>(ticks, name_).count();
        }
    }

    std::string name_, zone_;
    ColumnType type_;
    std::int32_t unit_ = 0;
    std::vector<double> floats_;
    std::vector<std::int64_t> integers_; // or times
    std::vector<std::string> text_;
};

} // namespace ferrocast
