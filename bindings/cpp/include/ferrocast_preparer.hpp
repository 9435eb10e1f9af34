// Writing datasets to disk. Include ferrocast.hpp, not this file.
#pragma once

#include "ferrocast_progress.hpp"
#include "ferrocast_table.hpp"

namespace ferrocast {

/// Sorts any number of rows, in any order, into a dataset on disk. The folder's dataset changes only in `finish`.
class Preparer : public detail::Handle<ferrocast_preparer, ferrocast_preparer_free> {
public:
    using Handle::Handle;

    /// Starts a dataset by the data section of `config`. Throws BusyError if another preparer has the folder.
    explicit Preparer(const std::filesystem::path &folder, const Config &config = {})
        : Handle(start(ferrocast_preparer_new, folder, config)) {}

    /// Starts to add rows to the folder's dataset, which keeps its own data section.
    static Preparer append(const std::filesystem::path &folder, const Config &config = {}) {
        return Preparer(start(ferrocast_preparer_append, folder, config));
    }

    /// Watches `token`, which may be destroyed first.
    void set_cancel_token(const CancelToken &token) {
        detail::call(ferrocast_preparer_set_cancel_token, native_handle(), token.native_handle());
    }

    /// Takes in a file, or a folder of files.
    Preparer &add(const std::filesystem::path &path) {
        detail::call(ferrocast_preparer_add_path, native_handle(), detail::c_text(detail::utf8(path)));
        return *this;
    }

    Preparer &add(const Table &table) {
        detail::call(ferrocast_preparer_add_table, native_handle(), table.native_handle());
        return *this;
    }

    /// Writes the dataset, and opens it. It fails if an `add` did.
    Dataset finish() { return Dataset(detail::receive<ferrocast_dataset>(ferrocast_preparer_finish, native_handle())); }

    /// {stage, done, total}, with a total of 0 where that is not known. Any thread may ask, also during another call.
    Json progress() const { return Json(detail::receive_text(ferrocast_preparer_progress, native_handle())); }

private:
    static ferrocast_preparer *start(decltype(ferrocast_preparer_new) *function, const std::filesystem::path &folder,
                                     const Config &config) {
        return detail::receive<ferrocast_preparer>(function, detail::c_text(detail::utf8(folder)),
                                                   detail::c_text(config.json().dump()));
    }
};

} // namespace ferrocast
