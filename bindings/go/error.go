package ferrocast

// #include <ferrocast.h>
import "C"

import (
	"fmt"
	"io/fs"
)

// An ErrorCode is a kind of failure, to test for with errors.Is. The positive codes are those of the C ABI.
type ErrorCode int

// The kinds of failure.
const (
	ErrArgument  ErrorCode = C.FERROCAST_ERROR_ARGUMENT  // a nil value, or an unknown column or the wrong type for one
	ErrConfig    ErrorCode = C.FERROCAST_ERROR_CONFIG    // an unknown key, or a value that cannot be used
	ErrData      ErrorCode = C.FERROCAST_ERROR_DATA      // data that cannot be read or modelled
	ErrNotFound  ErrorCode = C.FERROCAST_ERROR_NOT_FOUND // a missing file or folder; also fs.ErrNotExist
	ErrIO        ErrorCode = C.FERROCAST_ERROR_IO        // a read or write that the system refused
	ErrFormat    ErrorCode = C.FERROCAST_ERROR_FORMAT    // a damaged, foreign or newer model, checkpoint or profile
	ErrDiverged  ErrorCode = C.FERROCAST_ERROR_DIVERGED  // the loss exploded; the trainer has its last good weights
	ErrCancelled ErrorCode = C.FERROCAST_ERROR_CANCELLED // the context ended; also the context's own error
	ErrBusy      ErrorCode = C.FERROCAST_ERROR_BUSY      // Close while a call is running
	ErrLimit     ErrorCode = C.FERROCAST_ERROR_LIMIT     // input past a stated limit, or no memory
	ErrDevice    ErrorCode = C.FERROCAST_ERROR_DEVICE    // a device or instruction set that is not available
	ErrInternal  ErrorCode = C.FERROCAST_ERROR_INTERNAL  // a bug in ferrocast
	ErrGroup     ErrorCode = C.FERROCAST_ERROR_GROUP     // the all-reduce of a group failed, or another rank did
	ErrVersion   ErrorCode = -1                          // the loaded library is older than this program needs
	ErrClosed    ErrorCode = -2                          // use after Close, or a second Close
)

func (c ErrorCode) Error() string {
	return fmt.Sprintf("ferrocast: error %d", int(c))
}

// An Error is any failure that this package reports.
type Error struct {
	Code    ErrorCode
	Message string // what was wrong, where, and what to do
	causes  []error
}

func (e *Error) Error() string {
	return "ferrocast: " + e.Message
}

// Unwrap lets errors.Is match the Code, and the standard errors that mean the same.
func (e *Error) Unwrap() []error {
	if e.Code == ErrNotFound {
		return []error{e.Code, fs.ErrNotExist}
	}
	return append([]error{e.Code}, e.causes...)
}

func newError(code ErrorCode, format string, values ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, values...)}
}

// failure is what every fallible C function returns: nil, or an error for the caller to free.
type failure = *C.ferrocast_error

func takeError(failed failure) error {
	if failed == nil {
		return nil
	}
	defer C.ferrocast_error_free(failed)
	return &Error{Code: ErrorCode(C.ferrocast_error_code(failed)), Message: C.GoString(C.ferrocast_error_message(failed))}
}
