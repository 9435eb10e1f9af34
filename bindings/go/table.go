package ferrocast

// #include <ferrocast.h>
import "C"

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"
	"unsafe"
)

// A Table is named, typed columns of equal length. It never changes.
type Table struct {
	handle *handle[*C.ferrocast_table]
}

// NewTable copies columns into a table.
func NewTable(columns ...Column) (*Table, error) {
	var args arguments
	var pins runtime.Pinner
	defer pins.Unpin()
	plain := make([]C.ferrocast_column, len(columns))
	for i, column := range columns {
		plain[i] = column.plain(&args, &pins)
	}
	return receive(&args, ownTable, func(out **C.ferrocast_table) failure {
		return C.ferrocast_table_from_columns(unsafe.SliceData(plain), C.size_t(len(plain)), out)
	})
}

// ReadTable reads a CSV, Parquet, Arrow or HDF5 file. The options settle what it leaves ambiguous.
func ReadTable(path string, options ...Config) (*Table, error) {
	var args arguments
	file, config := args.text(path), args.config(options)
	return receive(&args, ownTable, func(out **C.ferrocast_table) failure {
		return C.ferrocast_table_read(file, config, out)
	})
}

// ParseTable is [ReadTable] for the contents of such a file.
func ParseTable(data []byte, options ...Config) (*Table, error) {
	var args arguments
	config, bytes := args.config(options), unsafe.Pointer(unsafe.SliceData(data))
	return receive(&args, ownTable, func(out **C.ferrocast_table) failure {
		return C.ferrocast_table_from_bytes(bytes, C.size_t(len(data)), config, out)
	})
}

// ImportArrow consumes a pointer to a struct ArrowArrayStream of the Arrow C stream interface.
// The table may keep the stream's arrays until it is closed.
func ImportArrow(stream unsafe.Pointer) (*Table, error) {
	var args arguments
	return receive(&args, ownTable, func(out **C.ferrocast_table) failure {
		return C.ferrocast_table_from_arrow((*C.struct_ArrowArrayStream)(stream), out)
	})
}

// ExportArrow fills a struct ArrowArrayStream, which the caller releases and which may outlive the table.
func (t *Table) ExportArrow(stream unsafe.Pointer) error {
	var args arguments
	table := t.open().lend(&args)
	return args.call(func() failure { return C.ferrocast_table_to_arrow(table, (*C.struct_ArrowArrayStream)(stream)) })
}

// WriteFile writes CSV, Parquet or Arrow, by the extension of path. A failure leaves an older file whole.
func (t *Table) WriteFile(path string) error {
	var args arguments
	table, file := t.open().lend(&args), args.text(path)
	return args.call(func() failure { return C.ferrocast_table_write(table, file) })
}

// Shape counts the rows and the columns.
func (t *Table) Shape() (rows, columns int, err error) {
	var args arguments
	var height, width C.size_t
	table := t.open().lend(&args)
	err = args.call(func() failure { return C.ferrocast_table_shape(table, &height, &width) })
	return int(height), int(width), err
}

// Fields lists the columns in order. It fails if one is of an Arrow type that has no [ColumnType].
func (t *Table) Fields() ([]Field, error) {
	_, count, err := t.Shape()
	fields := make([]Field, count)
	for i := 0; i < count && err == nil; i++ {
		err = t.view(i, func(column *C.ferrocast_column) {
			fields[i] = Field{C.GoString(column.name), ColumnType(column._type), C.GoString(column.zone)}
		})
	}
	if err != nil {
		return nil, err
	}
	return fields, nil
}

// Floats copies a column of floats or integers. NaN is missing.
func (t *Table) Floats(name string) ([]float64, error) {
	return copyColumn(t, name, []ColumnType{TypeFloat, TypeInt}, func(column *C.ferrocast_column) ([]float64, error) {
		if ColumnType(column._type) == TypeFloat {
			return list(valuesOf[float64](column)), nil
		}
		floats := make([]float64, column.rows)
		for row, value := range valuesOf[int64](column) {
			if floats[row] = float64(value); value == MissingInt {
				floats[row] = math.NaN()
			}
		}
		return floats, nil
	})
}

// Ints copies a column of integers. [MissingInt] is missing.
func (t *Table) Ints(name string) ([]int64, error) {
	return copyColumn(t, name, []ColumnType{TypeInt}, func(column *C.ferrocast_column) ([]int64, error) {
		return list(valuesOf[int64](column)), nil
	})
}

// Strings copies a column of text. The empty string is missing.
func (t *Table) Strings(name string) ([]string, error) {
	return copyColumn(t, name, []ColumnType{TypeString}, func(column *C.ferrocast_column) ([]string, error) {
		texts := make([]string, column.rows)
		for row, text := range valuesOf[*C.char](column) {
			texts[row] = C.GoString(text)
		}
		return texts, nil
	})
}

// Times copies a column of times, in the column's zone or else in [time.UTC]. The zero time is missing.
func (t *Table) Times(name string) ([]time.Time, error) {
	return copyColumn(t, name, []ColumnType{TypeTime}, timesOf)
}

// Describe says how the table was understood: format, dialect and column types.
func (t *Table) Describe() (map[string]any, error) {
	var args arguments
	table := t.open().lend(&args)
	return receiveJSON[map[string]any](&args, func(out **C.char) failure {
		return C.ferrocast_table_describe(table, out)
	})
}

// Warnings returns the warnings from reading.
func (t *Table) Warnings() ([]Warning, error) {
	var args arguments
	table := t.open().lend(&args)
	return receiveJSON[[]Warning](&args, func(out **C.char) failure { return C.ferrocast_table_warnings(table, out) })
}

// Close frees the table.
func (t *Table) Close() error {
	return t.open().close()
}

func ownTable(pointer *C.ferrocast_table) *Table {
	return &Table{newShared("table", pointer, func(p *C.ferrocast_table) { C.ferrocast_table_free(p) })}
}

func (t *Table) open() *handle[*C.ferrocast_table] {
	if t == nil {
		return nil
	}
	return t.handle
}

// view shows look a column, whose pointers are valid only until look returns.
func (t *Table) view(index int, look func(*C.ferrocast_column)) error {
	var args arguments
	table := t.open().lend(&args)
	return args.call(func() failure {
		column := C.ferrocast_column{size: C.sizeof_ferrocast_column}
		failed := C.ferrocast_table_column(table, C.size_t(index), &column)
		if failed == nil {
			look(&column)
		}
		return failed
	})
}

func copyColumn[T any](
	t *Table, name string, types []ColumnType, read func(*C.ferrocast_column) ([]T, error),
) ([]T, error) {
	_, count, err := t.Shape()
	if err != nil {
		return nil, err
	}
	var names []string
	for i := range count {
		var values []T
		found := false
		unread := t.view(i, func(column *C.ferrocast_column) {
			names = append(names, C.GoString(column.name))
			if found = names[len(names)-1] == name; !found {
				return
			}
			if kind := ColumnType(column._type); slices.Contains(types, kind) {
				values, err = read(column)
			} else {
				err = newError(ErrArgument, "column `%s` holds %v, not %v", name, kind, types[0])
			}
		})
		if found {
			return values, err
		}
		// A column with no plain form must not hide the others.
		if unread != nil && !errors.Is(unread, ErrData) {
			return nil, unread
		}
	}
	return nil, newError(ErrArgument, "there is no column `%s` to read; there are %s", name, strings.Join(names, ", "))
}
