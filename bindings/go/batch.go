package ferrocast

// #include <ferrocast.h>
import "C"

import (
	"slices"
	"strings"
	"unsafe"
)

// An Element is a type that arrays hold.
type Element interface {
	bool | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// A Batch has an array for each field, with the items along its first axis. The loader never touches it again.
type Batch struct {
	handle *handle[*C.ferrocast_batch]
}

// Shape returns the length of each axis of a field.
func (b *Batch) Shape(field string) (shape []int, err error) {
	err = b.with(field, func(array *C.ferrocast_array) error {
		for _, length := range unsafe.Slice(array.shape, array.rank) {
			shape = append(shape, int(length))
		}
		return nil
	})
	return shape, err
}

// Values returns a copy of a field's elements, in row-major order. A field of float16 is read as uint16.
func Values[T Element](batch *Batch, field string) (values []T, err error) {
	err = View(batch, field, func(view []T) { values = slices.Clone(view) })
	return values, err
}

// View is [Values] without the copy. The slice must not be used after use returns.
func View[T Element](batch *Batch, field string, use func([]T)) error {
	return batch.with(field, func(array *C.ferrocast_array) error {
		if C.ferrocast_batch_gpu(batch.handle.pointer) >= 0 {
			return newError(ErrArgument, "the batch is on a GPU, where Go cannot read it; leave the loader's device as cpu")
		}
		held := array.dtype
		if held == C.FERROCAST_DTYPE_FLOAT16 {
			held = C.FERROCAST_DTYPE_UINT16
		}
		if held != dtype[T]() {
			return newError(ErrArgument, "the field %q does not hold %T; the loader's Describe has its type", field, *new(T))
		}
		count := 1
		for _, length := range unsafe.Slice(array.shape, array.rank) {
			count *= int(length)
		}
		use(unsafe.Slice((*T)(array.data), count))
		return nil
	})
}

// Close gives the batch's memory back to the loader.
func (b *Batch) Close() error {
	return b.open().close()
}

// with keeps the batch open while use reads a field.
func (b *Batch) with(field string, use func(*C.ferrocast_array) error) error {
	if err := b.open().hold(); err != nil {
		return err
	}
	defer b.handle.release()
	var names []string
	for index := range C.ferrocast_batch_fields(b.handle.pointer) {
		array := C.ferrocast_array{size: C.sizeof_ferrocast_array}
		if err := takeError(C.ferrocast_batch_array(b.handle.pointer, index, &array)); err != nil {
			return err
		}
		if names = append(names, C.GoString(array.name)); names[index] == field {
			return use(&array)
		}
	}
	return newError(ErrArgument, "there is no field %q; the fields are %s", field, strings.Join(names, ", "))
}

func dtype[T Element]() C.int32_t {
	switch any(*new(T)).(type) {
	case bool:
		return C.FERROCAST_DTYPE_BOOL
	case int8:
		return C.FERROCAST_DTYPE_INT8
	case int16:
		return C.FERROCAST_DTYPE_INT16
	case int32:
		return C.FERROCAST_DTYPE_INT32
	case int64:
		return C.FERROCAST_DTYPE_INT64
	case uint8:
		return C.FERROCAST_DTYPE_UINT8
	case uint16:
		return C.FERROCAST_DTYPE_UINT16
	case uint32:
		return C.FERROCAST_DTYPE_UINT32
	case uint64:
		return C.FERROCAST_DTYPE_UINT64
	case float32:
		return C.FERROCAST_DTYPE_FLOAT32
	default:
		return C.FERROCAST_DTYPE_FLOAT64
	}
}

func ownBatch(pointer *C.ferrocast_batch) *Batch {
	if pointer == nil {
		return nil
	}
	return &Batch{newShared("batch", pointer, func(p *C.ferrocast_batch) { C.ferrocast_batch_free(p) })}
}

func (b *Batch) open() *handle[*C.ferrocast_batch] {
	if b == nil {
		return nil
	}
	return b.handle
}
