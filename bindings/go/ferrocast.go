// Package ferrocast trains neural forecasting models inside a Go program.
//
// It calls libferrocast, which it finds through pkg-config. Data flows
//
//	Table -> Dataset -> Trainer -> Model -> Predictor -> Forecast
//
// and [Fit] and [Model.Predict] are the short way through.
//
// Every type with a Close method holds memory outside the Go heap. Each keeps what it needs of the others, so
// they may be closed in any order. One that is never closed is freed by the garbage collector, which cannot see
// how large it is. Closing twice and use after Close give [ErrClosed]. Close during a call gives [ErrBusy] and
// closes nothing.
//
// Every type is safe for concurrent use. Calls on one Trainer, Backtest or Predictor take turns.
package ferrocast

// #cgo pkg-config: ferrocast
// #include <ferrocast.h>
import "C"

import "fmt"

// errVersion fails every call into a library that is older than the header that this package was built with.
var errVersion = func() error {
	if loaded := C.ferrocast_abi_version(); loaded < C.FERROCAST_ABI_VERSION {
		return newError(ErrVersion, "libferrocast %s has ABI version %d, but this program needs %d; install a newer one",
			Version(), loaded, C.FERROCAST_ABI_VERSION)
	}
	return nil
}()

// keyed, as a struct's blank field, makes other packages name the fields in its literals, so that it can gain more.
type keyed struct{}

// Version returns the release of the loaded library, such as "1.2.3".
func Version() string {
	return C.GoString(C.ferrocast_version())
}

// A Device is somewhere that models can train.
type Device struct {
	Name           string `json:"name"` // as given to [WithDevice]
	Description    string `json:"description"`
	InstructionSet string `json:"instruction_set"`
	Threads        int    `json:"threads"`
	MemoryBytes    uint64 `json:"memory_bytes"` // of a GPU
	Auto           string `json:"auto"`         // when the device "auto" takes it
}

// Devices lists the devices of this machine.
func Devices() ([]Device, error) {
	var args arguments
	return receiveJSON[[]Device](&args, func(out **C.char) failure { return C.ferrocast_devices(out) })
}

// A Warning tells of something that did not stop the work. The library never prints one.
type Warning struct {
	Code    string `json:"code"`    // a stable name for programs, such as "missing_values"
	Message string `json:"message"` // a sentence for people
}

func (w Warning) String() string {
	return fmt.Sprintf("%s: %s", w.Code, w.Message)
}
