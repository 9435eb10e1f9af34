// Exceptions. Include ferrocast.hpp, not this file.
#pragma once

#include <stdexcept>
#include <string>

#include "ferrocast.h"

namespace ferrocast {

/// A kind of failure. The positive codes are those of the C ABI.
enum class ErrorCode : int32_t {
    argument = FERROCAST_ERROR_ARGUMENT,
    config = FERROCAST_ERROR_CONFIG,
    data = FERROCAST_ERROR_DATA,
    not_found = FERROCAST_ERROR_NOT_FOUND,
    io = FERROCAST_ERROR_IO,
    format = FERROCAST_ERROR_FORMAT,
    diverged = FERROCAST_ERROR_DIVERGED,
    cancelled = FERROCAST_ERROR_CANCELLED,
    busy = FERROCAST_ERROR_BUSY,
    limit = FERROCAST_ERROR_LIMIT,
    device = FERROCAST_ERROR_DEVICE,
    internal = FERROCAST_ERROR_INTERNAL,
    group = FERROCAST_ERROR_GROUP,
    version = -1,
};

/// Any failure. `what()` says what was wrong, where, and what to do.
class Error : public std::runtime_error {
public:
    Error(ErrorCode code, const std::string &message) : std::runtime_error(message), code_(code) {}
    ErrorCode code() const noexcept { return code_; }

private:
    ErrorCode code_;
};

/// One kind of failure, to catch by one of the names below.
template <ErrorCode Code> class ErrorOf : public Error {
public:
    explicit ErrorOf(const std::string &message) : Error(Code, message) {}
};

using ArgumentError = ErrorOf<ErrorCode::argument>;   ///< Use after a move, an unknown column, a wrong type.
using ConfigError = ErrorOf<ErrorCode::config>;       ///< An unknown key, or a value that cannot be used.
using DataError = ErrorOf<ErrorCode::data>;           ///< Data that cannot be read or modelled.
using NotFoundError = ErrorOf<ErrorCode::not_found>;  ///< A missing file or folder.
using IoError = ErrorOf<ErrorCode::io>;               ///< A read or write that the system refused.
using FormatError = ErrorOf<ErrorCode::format>;       ///< A damaged, foreign or newer file, or malformed JSON.
using DivergedError = ErrorOf<ErrorCode::diverged>;   ///< The loss exploded. The trainer has its last good weights.
using CancelledError = ErrorOf<ErrorCode::cancelled>; ///< A CancelToken stopped the work, which can carry on.
using BusyError = ErrorOf<ErrorCode::busy>;           ///< A second thread on an exclusive handle.
using LimitError = ErrorOf<ErrorCode::limit>;         ///< Input past a stated limit, or no memory.
using DeviceError = ErrorOf<ErrorCode::device>;       ///< A device or instruction set that is not available.
using InternalError = ErrorOf<ErrorCode::internal>;   ///< A bug in ferrocast.
using GroupError = ErrorOf<ErrorCode::group>;         ///< The all-reduce of a group failed, or another rank did.
using VersionError = ErrorOf<ErrorCode::version>;     ///< The loaded library is older than these headers.

namespace detail {

[[noreturn]] inline void fail(ErrorCode code, const std::string &message) {
    switch (code) {
    case ErrorCode::argument: throw ArgumentError(message);
    case ErrorCode::config: throw ConfigError(message);
    case ErrorCode::data: throw DataError(message);
    case ErrorCode::not_found: throw NotFoundError(message);
    case ErrorCode::io: throw IoError(message);
    case ErrorCode::format: throw FormatError(message);
    case ErrorCode::diverged: throw DivergedError(message);
    case ErrorCode::cancelled: throw CancelledError(message);
    case ErrorCode::busy: throw BusyError(message);
    case ErrorCode::limit: throw LimitError(message);
    case ErrorCode::device: throw DeviceError(message);
    case ErrorCode::internal: throw InternalError(message);
    case ErrorCode::group: throw GroupError(message);
    case ErrorCode::version: throw VersionError(message);
    }
    throw Error(code, message); // from a newer library
}

} // namespace detail
} // namespace ferrocast
