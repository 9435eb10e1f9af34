// Plain samples for a loader, from arrays, .npy files and HDF5. Include ferrocast.hpp, not this file.
#pragma once

#include "ferrocast_loader.hpp"

namespace ferrocast {

/// Fields of equal length. Sample `i` is row `i` of each. In a batch the arrays come first, then the files.
///
///   Loader loader(Samples().file("train.h5", "x").array("y", labels.data(), {rows}).source(), options);
class Samples {
public:
    /// The elements are not copied. They must outlive the source, and every loader and epoch of it.
    Samples &array(Array array) {
        arrays_.push_back(std::move(array));
        return *this;
    }

    template <class T> Samples &array(std::string name, const T *data, std::vector<std::int64_t> shape) {
        return array({std::move(name), detail::dtype_of<T>(), std::move(shape), data});
    }

    /// A .npy file, a dataset of an HDF5 file, or every dataset of a group, by default the root. Without a `name` the
    /// field is called as the dataset is, or as the .npy file.
    Samples &file(const std::filesystem::path &path, const std::string &dataset = "", const std::string &name = "") {
        File entry;
        entry.with("path", detail::utf8(path));
        if (!dataset.empty()) entry.with("dataset", dataset);
        if (!name.empty()) entry.with("name", name);
        files_ += (files_.empty() ? "" : ",") + entry.json().dump();
        return *this;
    }

    /// The most megabytes to hold of rows that were decoded from files. By default 512.
    Samples &cache_mb(std::size_t megabytes) {
        cache_mb_ = std::to_string(megabytes);
        return *this;
    }

    /// Opens the files.
    Source source() const {
        std::vector<ferrocast_array> views;
        for (const Array &one : arrays_) {
            views.push_back({sizeof(ferrocast_array), detail::c_text(one.name), static_cast<std::int32_t>(one.dtype),
                             one.shape.size(), one.shape.data(), one.data});
        }
        const std::string options = "{\"files\":[" + files_ + "],\"cache_mb\":" + cache_mb_ + "}";
        return Source(detail::receive<ferrocast_source>(ferrocast_source_from_samples, views.data(), views.size(),
                                                        options.c_str()));
    }

private:
    struct File : detail::FlatSettings<File> {
        using FlatSettings::with;
    };

    std::vector<Array> arrays_;
    std::string files_, cache_mb_ = "null";
};

} // namespace ferrocast
