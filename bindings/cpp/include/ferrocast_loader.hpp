// Batches for your own model. Include ferrocast.hpp, not this file.
#pragma once

#include <iterator>

#include "ferrocast_array.hpp"
#include "ferrocast_loader_options.hpp"
#include "ferrocast_table.hpp"

namespace ferrocast {

/// An array for each field, with the items along its first axis. The loader never touches it again.
class Batch : public detail::Handle<ferrocast_batch, ferrocast_batch_free> {
public:
    using Handle::Handle;

    std::size_t fields() const { return ferrocast_batch_fields(native_handle()); }

    /// The number of the GPU that holds the batch, if LoaderOptions::device names one.
    std::optional<int> gpu() const {
        const int number = ferrocast_batch_gpu(native_handle());
        return number < 0 ? std::nullopt : std::optional(number);
    }

    /// Makes a `cudaStream_t` wait for the batch. Name each stream that is to use it.
    void use_on(void *stream) const { detail::call(ferrocast_batch_use_on, native_handle(), stream); }

    /// A view that lives as long as the batch. On a GPU its address is the GPU's.
    Array operator[](std::size_t index) const & {
        const ferrocast_array array = view(index);
        return {array.name, DType{array.dtype}, {array.shape, array.shape + array.rank}, array.data};
    }

    Array operator[](std::string_view name) const & { return (*this)[find(name)]; }

    /// A view of a temporary batch would dangle. Give the batch a name first.
    Array operator[](std::size_t) const && = delete;
    Array operator[](std::string_view) const && = delete;

    /// A tensor that shares the field's memory, and keeps it until its deleter is called.
    DLManagedTensorVersioned *to_dlpack(std::string_view name) const {
        return detail::receive<DLManagedTensorVersioned>(ferrocast_batch_to_dlpack, native_handle(), find(name));
    }

    /// The same for consumers of DLPack before 1.0, such as `at::fromDLPack`.
    DLManagedTensor *to_legacy_dlpack(std::string_view name) const {
        return detail::receive<DLManagedTensor>(ferrocast_batch_to_legacy_dlpack, native_handle(), find(name));
    }

private:
    ferrocast_array view(std::size_t index) const {
        ferrocast_array array{};
        array.size = sizeof array;
        detail::call(ferrocast_batch_array, native_handle(), index, &array);
        return array;
    }

    std::size_t find(std::string_view name) const {
        std::string names;
        for (std::size_t index = 0; index < fields(); index++) {
            const char *known = view(index).name;
            if (known == name) return index;
            names.append(index ? ", " : "").append(known);
        }
        throw ArgumentError("there is no field `" + std::string(name) + "`; the fields are " + names);
    }
};

/// One iteration over a loader: a range of batches that can be passed once.
class Epoch : public detail::Handle<ferrocast_epoch, ferrocast_epoch_free>, public detail::Sequence<Epoch, Batch> {
public:
    using Handle::Handle;

    std::uint64_t remaining() const {
        std::uint64_t count = 0;
        detail::call(ferrocast_epoch_remaining, native_handle(), &count);
        return count;
    }

    /// Waits for the next batch, if one remains. One that cannot be read throws, and is then passed over.
    std::optional<Batch> next() {
        Batch batch(detail::receive<ferrocast_batch>(ferrocast_epoch_next, native_handle(), std::uint64_t{0}));
        return batch ? std::optional(std::move(batch)) : std::nullopt;
    }
};

/// Numbered items for loaders to put into batches. It never changes.
class Source : public detail::Handle<ferrocast_source, ferrocast_source_free> {
public:
    using Handle::Handle;

    /// The windows of a dataset.
    Source(const Dataset &dataset, const WindowOptions &options)
        : Handle(detail::receive<ferrocast_source>(ferrocast_source_from_dataset, dataset.native_handle(),
                                                   detail::c_text(options.json().dump()))) {}
};

/// Batches that threads gather ahead, as in `for (Batch &batch : loader.epoch())`.
class Loader : public detail::Handle<ferrocast_loader, ferrocast_loader_free> {
public:
    using Handle::Handle;

    /// `weights`, for Sampler::weighted, has one for each item or for each series.
    explicit Loader(const Source &source, const LoaderOptions &options = {}, const std::vector<double> &weights = {})
        : Handle(detail::receive<ferrocast_loader>(ferrocast_loader_new, source.native_handle(),
                                                   detail::c_text(options.json().dump()),
                                                   weights.empty() ? nullptr : weights.data(), weights.size())) {}

    /// `items`, `batches` in an epoch, `fields`, `options`, and what the source adds.
    Json describe() const { return Json(detail::receive_text(ferrocast_loader_describe, native_handle())); }

    /// Begins the next epoch, or the rest of the one whose position was restored.
    Epoch epoch() { return Epoch(detail::receive<ferrocast_epoch>(ferrocast_loader_begin, native_handle())); }

    /// Begins an epoch over batches of your own choice, each a list of item numbers.
    Epoch take(const std::vector<std::vector<std::int64_t>> &batches) {
        Epoch chosen(detail::receive<ferrocast_epoch>(ferrocast_loader_begin_chosen, native_handle()));
        for (const auto &items : batches) {
            detail::call(ferrocast_epoch_submit, chosen.native_handle(), items.data(), items.size(), nullptr);
        }
        return chosen;
    }

    /// Sets the number of the next epoch. Without this, epochs count up from 0.
    void set_epoch(std::uint64_t number) { detail::call(ferrocast_loader_set_epoch, native_handle(), number); }

    /// The position after the last batch that the newest epoch gave.
    Json position() const { return Json(detail::receive_text(ferrocast_loader_position, native_handle())); }

    /// Makes the next epoch begin at a position, which must be for the same data and options.
    void restore(const Json &saved) {
        detail::call(ferrocast_loader_restore, native_handle(), detail::c_text(saved.dump()));
    }
};

} // namespace ferrocast
