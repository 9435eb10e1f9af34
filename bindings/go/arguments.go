package ferrocast

// #include <ferrocast.h>
import "C"

import (
	"bytes"
	"encoding/json"
	"strings"
	"unsafe"
)

// arguments converts the arguments of one C call. It keeps the first fault, so that they need one check between them.
type arguments struct {
	err      error
	releases []func()
	member   *member // of the group in which the call is made, if any
}

func (a *arguments) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

// after defers release to the end of the call.
func (a *arguments) after(release func()) {
	a.releases = append(a.releases, release)
}

// text returns Go memory, which C may borrow for a call.
func (a *arguments) text(text string) *C.char {
	if strings.IndexByte(text, 0) >= 0 {
		a.fail(newError(ErrArgument, "%q holds a NUL character, which ferrocast cannot take", text))
	}
	return (*C.char)(unsafe.Pointer(unsafe.StringData(text + "\x00")))
}

// call makes the call unless an argument was at fault, then releases the arguments.
func (a *arguments) call(function func() failure) error {
	defer func() {
		for i := len(a.releases) - 1; i >= 0; i-- {
			a.releases[i]()
		}
	}()
	if a.fail(errVersion); a.err != nil {
		return a.err
	}
	return a.member.explain(takeError(function()))
}

// receive makes a call whose result arrives in an out parameter, and converts that result.
func receive[P, T any](args *arguments, convert func(P) T, function func(out *P) failure) (result T, err error) {
	var out P
	if err := args.call(func() failure { return function(&out) }); err != nil {
		return result, err
	}
	return convert(out), nil
}

func takeText(text *C.char) string {
	defer C.ferrocast_string_free(text)
	return C.GoString(text)
}

func receiveJSON[T any](args *arguments, function func(out **C.char) failure) (result T, err error) {
	text, err := receive(args, takeText, function)
	if err == nil {
		err = decode([]byte(text), &result, ErrInternal)
	}
	return result, err
}

// decode keeps untyped numbers as json.Number, since a float64 would round a large seed.
func decode(text []byte, value any, code ErrorCode) error {
	err := json.Unmarshal(text, new(json.RawMessage))
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		err = decoder.Decode(value)
	}
	if err != nil {
		return newError(code, "the JSON cannot be read: %v", err)
	}
	return nil
}
