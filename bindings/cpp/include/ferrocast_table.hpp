// Tables and datasets. Include ferrocast.hpp, not this file.
#pragma once

#include <functional>

#include "ferrocast_column.hpp"
#include "ferrocast_config.hpp"
#include "ferrocast_group.hpp"

namespace ferrocast {

/// Describes a column of a table.
struct Field {
    std::string name;
    ColumnType type;
    std::string zone; ///< An IANA name or an offset. Empty for dates, wall-clock times and other types.
};

/// Named, typed columns of equal length. Immutable.
class Table : public detail::Handle<ferrocast_table, ferrocast_table_free> {
public:
    using Handle::Handle;

    explicit Table(const std::vector<Column> &columns) : Handle(copy(columns)) {}
    Table(std::initializer_list<Column> columns) : Handle(copy(columns)) {}

    /// Reads a CSV, Parquet, Arrow or HDF5 file. `config` settles what the file leaves ambiguous.
    static Table read(const std::filesystem::path &path, const Config &config = {}) {
        return Table(detail::receive<ferrocast_table>(ferrocast_table_read, detail::c_text(detail::utf8(path)),
                                                      detail::c_text(config.json().dump())));
    }

    /// Like `read`, from the contents of such a file.
    static Table from_bytes(std::string_view bytes, const Config &config = {}) {
        return Table(detail::receive<ferrocast_table>(ferrocast_table_from_bytes, bytes.data(), bytes.size(),
                                                      detail::c_text(config.json().dump())));
    }

    /// Consumes an Arrow C stream. The table may keep the stream's arrays.
    static Table from_arrow(ArrowArrayStream *stream) {
        return Table(detail::receive<ferrocast_table>(ferrocast_table_from_arrow, stream));
    }

    /// Fills an Arrow C stream, which the caller releases and which may outlive the table.
    void to_arrow(ArrowArrayStream *stream) const { detail::call(ferrocast_table_to_arrow, native_handle(), stream); }

    /// Writes CSV, Parquet or Arrow, by the extension of `path`. A failure leaves an older file whole.
    void write(const std::filesystem::path &path) const {
        detail::call(ferrocast_table_write, native_handle(), detail::c_text(detail::utf8(path)));
    }

    std::size_t rows() const { return shape().first; }

    /// The columns in order. Throws DataError if one is of an Arrow type that has no ColumnType.
    std::vector<Field> fields() const {
        std::vector<Field> found;
        for (std::size_t index = 0, count = shape().second; index < count; index++) {
            const ferrocast_column column = view(index);
            found.push_back({column.name, ColumnType{column.type}, column.zone ? column.zone : ""});
        }
        return found;
    }

    /// Copies a column of floats or integers. NaN is missing.
    std::vector<double> floats(const std::string &name) const {
        const ferrocast_column column = find(name);
        if (column.type != FERROCAST_TYPE_INT64) {
            return convert<double>(column, ColumnType::floats, [](double value) { return value; });
        }
        return convert<std::int64_t>(column, ColumnType::integers, [](std::int64_t value) {
            return value == missing_integer ? std::numeric_limits<double>::quiet_NaN() : static_cast<double>(value);
        });
    }

    /// Copies a column of integers. `missing_integer` is missing.
    std::vector<std::int64_t> integers(const std::string &name) const {
        return convert<std::int64_t>(find(name), ColumnType::integers, [](std::int64_t value) { return value; });
    }

    /// Copies a column of text. The empty string is missing.
    std::vector<std::string> text(const std::string &name) const {
        return convert<const char *>(find(name), ColumnType::text,
                                     [](const char *value) { return std::string(value ? value : ""); });
    }

    /// Copies a column of times. `Time<Duration>::min()` is missing. Throws rather than round or overflow.
    template <class Duration = std::chrono::system_clock::duration>
    std::vector<Time<Duration>> times(const std::string &name) const {
        const ferrocast_column column = find(name);
        return convert<std::int64_t>(column, ColumnType::times, [&](std::int64_t count) {
            using Point = Time<Duration>;
            if (count == missing_integer) return Point::min();
            switch (column.unit) {
            case FERROCAST_UNIT_DAYS: return Point(detail::rescale<Duration, Days::period>(count, name));
            case FERROCAST_UNIT_SECONDS: return Point(detail::rescale<Duration, std::ratio<1>>(count, name));
            case FERROCAST_UNIT_MILLISECONDS: return Point(detail::rescale<Duration, std::milli>(count, name));
            case FERROCAST_UNIT_MICROSECONDS: return Point(detail::rescale<Duration, std::micro>(count, name));
            default: return Point(detail::rescale<Duration, std::nano>(count, name));
            }
        });
    }

    /// How the table was understood: format, dialect and column types.
    Json describe() const { return Json(detail::receive_text(ferrocast_table_describe, native_handle())); }

    /// The warnings from reading.
    std::vector<Warning> warnings() const {
        return detail::warnings(detail::receive_text(ferrocast_table_warnings, native_handle()));
    }

private:
    template <class Columns> static ferrocast_table *copy(const Columns &columns) {
        const auto or_null = [](const std::string &value) { return value.empty() ? nullptr : detail::c_text(value); };
        std::vector<ferrocast_column> views;
        std::vector<std::vector<const char *>> pointers;
        pointers.reserve(columns.size());
        for (const Column &column : columns) {
            const auto add = [&](const auto &values) {
                views.push_back({sizeof(ferrocast_column), detail::c_text(column.name_),
                                 static_cast<std::int32_t>(column.type_), column.unit_, or_null(column.zone_),
                                 values.data(), values.size()});
            };
            auto &rows = pointers.emplace_back();
            for (const std::string &value : column.text_) rows.push_back(or_null(value));
            if (column.type_ == ColumnType::text) add(rows);
            else if (column.type_ == ColumnType::floats) add(column.floats_);
            else add(column.integers_);
        }
        return detail::receive<ferrocast_table>(ferrocast_table_from_columns, views.data(), views.size());
    }

    std::pair<std::size_t, std::size_t> shape() const {
        std::pair<std::size_t, std::size_t> counts;
        detail::call(ferrocast_table_shape, native_handle(), &counts.first, &counts.second);
        return counts;
    }

    ferrocast_column view(std::size_t index) const {
        ferrocast_column column{};
        column.size = sizeof column;
        detail::call(ferrocast_table_column, native_handle(), index, &column);
        return column;
    }

    ferrocast_column find(const std::string &name) const {
        std::string names;
        for (std::size_t index = 0, count = shape().second; index < count; index++) {
            try {
                const ferrocast_column column = view(index);
                if (column.name == name) return column;
                names += (names.empty() ? "" : ", ") + std::string(column.name);
            } catch (const DataError &) { // A column with no plain form must not hide the others.
            }
        }
        throw ArgumentError("there is no column `" + name + "` to read; there are " + names);
    }

    template <class T, class Function>
    static std::vector<std::invoke_result_t<Function, T>> convert(const ferrocast_column &column, ColumnType type,
                                                                  Function function) {
        if (ColumnType{column.type} != type) {
            const char *const names[] = {"floats", "integers", "text", "times"};
            throw ArgumentError("column `" + std::string(column.name) + "` holds " + names[column.type - 1] + ", not " +
                                names[static_cast<int>(type) - 1]);
        }
        std::vector<std::invoke_result_t<Function, T>> values;
        values.reserve(column.rows);
        for (std::size_t row = 0; row < column.rows; row++) {
            values.push_back(function(static_cast<const T *>(column.values)[row]));
        }
        return values;
    }
};

namespace detail {

template <class Function, class... Arguments> Table receive_table(Function function, Arguments... arguments) {
    return Table(receive<ferrocast_table>(function, arguments...));
}

} // namespace detail

/// Series sorted onto their calendar, ready to train on. Immutable.
class Dataset : public detail::Handle<ferrocast_dataset, ferrocast_dataset_free> {
public:
    using Handle::Handle;

    /// Prepares a table by the data section of `config`.
    explicit Dataset(const Table &table, const Config &config = {})
        : Handle(detail::receive<ferrocast_dataset>(ferrocast_dataset_new, table.native_handle(),
                                                    detail::c_text(config.json().dump()))) {}

    /// Opens one that a Preparer wrote. Its rows stay on disk, and later appends do not change what it shows.
    static Dataset open(const std::filesystem::path &folder) {
        const std::string path = detail::utf8(folder);
        return Dataset(detail::receive<ferrocast_dataset>(ferrocast_dataset_open, detail::c_text(path)));
    }

    /// Several datasets as one on which to train Lag-Llama. They may differ in columns, frequency and length. Training
    /// draws from each in proportion to its weight, which by default is its number of series.
    static Dataset corpus(const std::vector<std::reference_wrapper<const Dataset>> &datasets,
                          const std::vector<double> &weights = {}) {
        if (!weights.empty() && weights.size() != datasets.size()) {
            throw ArgumentError("a corpus needs one weight for each dataset, or none");
        }
        std::vector<const ferrocast_dataset *> handles;
        for (const Dataset &dataset : datasets) handles.push_back(dataset.native_handle());
        return Dataset(detail::receive<ferrocast_dataset>(ferrocast_dataset_corpus, handles.data(),
                                                          weights.empty() ? nullptr : weights.data(), handles.size()));
    }

    /// This dataset as one rank's: whole series of its own, or the same dataset as all others have. Every rank must
    /// call it, and then in the same order start a Trainer on the result, set its validation and advance it.
    Dataset in_group(Group group) const {
        return Dataset(detail::receive<ferrocast_dataset>(detail::in_group, native_handle(), &group));
    }

    /// How the data was understood: column roles, frequency, series and gaps.
    Json describe() const { return Json(detail::receive_text(ferrocast_dataset_describe, native_handle())); }

    std::vector<Warning> warnings() const {
        return detail::warnings(detail::receive_text(ferrocast_dataset_warnings, native_handle()));
    }

    /// A row for each series: the series columns, rows, missing, status.
    Table status() const { return detail::receive_table(ferrocast_dataset_status, native_handle()); }
};

} // namespace ferrocast
