package ferrocast

// #include <ferrocast.h>
import "C"

import (
	"math"
	"runtime"
	"unsafe"
)

// MissingInt stands for a missing value in a column of integers.
const MissingInt = math.MinInt64

// A Column is a named slice on its way into [NewTable]. The slice must not change until that has copied it.
type Column struct {
	name   string
	values any // []float64, []int64, []string or ticks
	err    error
}

// FloatColumn makes a column of numbers. NaN is missing.
func FloatColumn(name string, values []float64) Column {
	return Column{name: name, values: values}
}

// IntColumn makes a column of integers. [MissingInt] is missing.
func IntColumn(name string, values []int64) Column {
	return Column{name: name, values: values}
}

// StringColumn makes a column of text. The empty string is missing.
func StringColumn(name string, values []string) Column {
	return Column{name: name, values: values}
}

// plain lays the column out for C, pinning all that it points to.
func (c Column) plain(args *arguments, pins *runtime.Pinner) C.ferrocast_column {
	text := func(text string) *C.char {
		if text == "" {
			return nil
		}
		pointer := args.text(text)
		pins.Pin(pointer)
		return pointer
	}
	args.fail(c.err)
	plain := C.ferrocast_column{size: C.sizeof_ferrocast_column, name: text(c.name)}
	switch values := c.values.(type) {
	case []float64:
		point(&plain, C.FERROCAST_TYPE_FLOAT64, values, pins)
	case []int64:
		point(&plain, C.FERROCAST_TYPE_INT64, values, pins)
	case []string:
		// Keys repeat down a column, so each is converted once.
		labels, rows := map[string]*C.char{}, make([]*C.char, len(values))
		for row, value := range values {
			if rows[row] = labels[value]; rows[row] == nil {
				rows[row] = text(value)
				labels[value] = rows[row]
			}
		}
		point(&plain, C.FERROCAST_TYPE_TEXT, rows, pins)
	case ticks:
		plain.unit, plain.zone = values.unit, text(values.zone)
		point(&plain, C.FERROCAST_TYPE_TIME, values.counts, pins)
	default:
		args.fail(errUnmade())
	}
	return plain
}

func point[T any](column *C.ferrocast_column, kind C.int32_t, values []T, pins *runtime.Pinner) {
	column._type, column.rows = kind, C.size_t(len(values))
	if len(values) > 0 {
		pins.Pin(&values[0])
		column.values = unsafe.Pointer(&values[0])
	}
}

// valuesOf views memory that belongs to the column's table.
func valuesOf[T any](column *C.ferrocast_column) []T {
	if column.rows == 0 {
		return nil // Its pointer may be a small number, which Go's runtime must not find on a stack.
	}
	return unsafe.Slice((*T)(column.values), column.rows)
}

// A ColumnType says which method of [Table] reads a column.
type ColumnType int

// The types of column.
const (
	TypeFloat  ColumnType = C.FERROCAST_TYPE_FLOAT64
	TypeInt    ColumnType = C.FERROCAST_TYPE_INT64
	TypeString ColumnType = C.FERROCAST_TYPE_TEXT
	TypeTime   ColumnType = C.FERROCAST_TYPE_TIME
)

func (t ColumnType) String() string {
	return map[ColumnType]string{TypeFloat: "floats", TypeInt: "integers", TypeString: "strings", TypeTime: "times"}[t]
}

// A Field describes a column of a table.
type Field struct {
	Name string
	Type ColumnType
	Zone string // an IANA name or an offset; empty for dates, wall-clock times and other types
}
