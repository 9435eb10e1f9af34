// How arguments and results cross the C ABI. Include ferrocast.hpp, not this file.
#pragma once

#include <exception>
#include <filesystem>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "ferrocast_error.hpp"

namespace ferrocast::detail {

template <auto Free> struct Deleter {
    template <class T> void operator()(T *pointer) const noexcept { Free(pointer); }
};

template <class T, auto Free> using Owned = std::unique_ptr<T, Deleter<Free>>;

/// The base of every class that owns a C handle.
template <class T, auto Free> class Handle {
public:
    /// Takes over a handle from the C ABI.
    explicit Handle(T *handle) noexcept : handle_(handle) {}

    /// False once this has been moved from.
    explicit operator bool() const noexcept { return handle_ != nullptr; }

    /// The handle for calls to the C ABI. It stays this object's.
    T *native_handle() const {
        if (!handle_) throw ArgumentError("a ferrocast object was used after it was moved from");
        return handle_.get();
    }

private:
    Owned<T, Free> handle_;
};

/// Makes a range, for one pass, of a class whose `next()` gives an optional `Item`.
template <class Owner, class Item> class Sequence {
public:
    class iterator {
    public:
        using iterator_category = std::input_iterator_tag;
        using value_type = Item;
        using difference_type = std::ptrdiff_t;
        using pointer = Item *;
        using reference = Item &;

        explicit iterator(Sequence *sequence = nullptr) noexcept : sequence_(sequence) {}
        /// Move from it to keep it.
        Item &operator*() const { return *sequence_->current_; }
        Item *operator->() const { return &**this; }
        bool operator==(const iterator &other) const noexcept { return sequence_ == other.sequence_; }
        bool operator!=(const iterator &other) const noexcept { return sequence_ != other.sequence_; }
        void operator++(int) { ++*this; }

        iterator &operator++() {
            sequence_->current_ = static_cast<Owner *>(sequence_)->next();
            if (!sequence_->current_) sequence_ = nullptr;
            return *this;
        }

    private:
        Sequence *sequence_;
    };

    iterator begin() { return ++iterator(this); }
    iterator end() const noexcept { return iterator(); }

private:
    std::optional<Item> current_;
};

/// What the host's code threw inside the call that this thread is making.
inline thread_local std::exception_ptr thrown;

/// Runs the host's code for the library, through which no exception may unwind. `call` throws it again.
template <class Body> std::int32_t catching(Body body) noexcept {
    try {
        body();
        return 0;
    } catch (...) {
        thrown = std::current_exception();
        return 1;
    }
}

template <class Function, class... Arguments> void call(Function function, Arguments... arguments) {
    if (ferrocast_abi_version() < FERROCAST_ABI_VERSION) {
        throw VersionError("libferrocast " + std::string(ferrocast_version()) + " has ABI version " +
                           std::to_string(ferrocast_abi_version()) + ", but this program needs " +
                           std::to_string(FERROCAST_ABI_VERSION) + "; install a newer one");
    }
    const Owned<ferrocast_error, ferrocast_error_free> error{function(arguments...)};
    if (thrown) std::rethrow_exception(std::exchange(thrown, nullptr));
    if (error) fail(ErrorCode{ferrocast_error_code(error.get())}, ferrocast_error_message(error.get()));
}

/// Calls a function whose last parameter is `T **out`.
template <class T, class Function, class... Arguments> T *receive(Function function, Arguments... arguments) {
    T *out = nullptr;
    call(function, arguments..., &out);
    return out;
}

template <class Function, class... Arguments> std::string receive_text(Function function, Arguments... arguments) {
    return Owned<char, ferrocast_string_free>(receive<char>(function, arguments...)).get();
}

/// C would silently cut text short at a NUL.
inline const char *c_text(const std::string &text) {
    if (text.find('\0') != std::string::npos) {
        throw ArgumentError("the text that starts `" + std::string(text.c_str()) + "` holds a NUL character");
    }
    return text.c_str();
}

inline std::string utf8(const std::filesystem::path &path) {
    const auto text = path.u8string(); // of char8_t from C++20 on
    return {text.begin(), text.end()};
}

} // namespace ferrocast::detail
