package ferrocast

// #include <ferrocast.h>
import "C"

import (
	"runtime"
	"unsafe"
)

// Samples are fields of equal length. Sample i is row i of each.
type Samples struct {
	_      keyed
	Arrays []Array
	Files  []SampleFile
	// CacheMB is the most megabytes to hold of rows that were decoded from files. Zero is 512, and less is none.
	CacheMB int
}

// A SampleFile is a .npy file, a dataset of an HDF5 file, or every dataset of a group.
type SampleFile struct {
	_    keyed
	Path string `json:"path"`
	// Dataset is the dataset or group in an HDF5 file. By default it is the root.
	Dataset string `json:"dataset,omitempty"`
	// Name is the field's. By default it is the dataset's, or the .npy file's.
	Name string `json:"name,omitempty"`
}

// An Array is a field in memory. Make one with [NewArray].
type Array struct {
	name     string
	dtype    C.int32_t
	rowShape []int
	data     unsafe.Pointer
	len      int
}

// NewArray names values in row-major order. Each row has rowShape, and without one is a single value.
func NewArray[T Element](name string, values []T, rowShape ...int) Array {
	return Array{name, dtype[T](), rowShape, unsafe.Pointer(unsafe.SliceData(values)), len(values)}
}

// Source opens the files, and copies the arrays.
func (s Samples) Source() (*Source, error) {
	var args arguments
	var pinner runtime.Pinner
	args.after(pinner.Unpin)
	views := make([]C.ferrocast_array, len(s.Arrays))
	for at, array := range s.Arrays {
		views[at] = array.view(&args, &pinner)
	}
	options := map[string]any{"files": s.Files, "copy": true}
	if s.CacheMB != 0 {
		options["cache_mb"] = max(s.CacheMB, 0)
	}
	text := args.options(options)
	return receive(&args, ownSource, func(out **C.ferrocast_source) failure {
		return C.ferrocast_source_from_samples(unsafe.SliceData(views), C.size_t(len(views)), text, out)
	})
}

func (a Array) view(args *arguments, pinner *runtime.Pinner) C.ferrocast_array {
	shape := []C.int64_t{C.int64_t(a.len)}
	for _, length := range a.rowShape {
		if length <= 0 || shape[0]%C.int64_t(length) != 0 {
			args.fail(newError(ErrArgument, "the %d values of %q do not make rows of shape %v", a.len, a.name, a.rowShape))
			break
		}
		shape[0] /= C.int64_t(length)
		shape = append(shape, C.int64_t(length))
	}
	view := C.ferrocast_array{
		size: C.sizeof_ferrocast_array, name: args.text(a.name), dtype: a.dtype,
		rank: C.size_t(len(shape)), shape: &shape[0], data: a.data,
	}
	pinner.Pin(view.name)
	pinner.Pin(view.shape)
	pinner.Pin(view.data)
	return view
}
