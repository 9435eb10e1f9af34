package ferrocast

// #include <ferrocast.h>
import "C"

import "unsafe"

// A Model is a fitted model. It holds no history and never changes.
type Model struct {
	handle *handle[*C.ferrocast_model]
}

// LoadModel reads a model file, saved from any language.
func LoadModel(path string) (*Model, error) {
	var args arguments
	file := args.text(path)
	return receive(&args, ownModel, func(out **C.ferrocast_model) failure { return C.ferrocast_model_load(file, out) })
}

// ParseModel reads the contents of a model file.
func ParseModel(data []byte) (*Model, error) {
	var args arguments
	bytes := unsafe.Pointer(unsafe.SliceData(data))
	return receive(&args, ownModel, func(out **C.ferrocast_model) failure {
		return C.ferrocast_model_from_bytes(bytes, C.size_t(len(data)), out)
	})
}

// Save writes a model file. A failure leaves an older file whole.
func (m *Model) Save(path string) error {
	var args arguments
	model, file := m.open().lend(&args), args.text(path)
	return args.call(func() failure { return C.ferrocast_model_save(model, file) })
}

// Bytes returns the contents of a model file.
func (m *Model) Bytes() ([]byte, error) {
	var args arguments
	var size C.size_t
	take := func(bytes *C.uint8_t) []byte {
		defer C.ferrocast_bytes_free(bytes, size)
		return list(unsafe.Slice((*byte)(bytes), size))
	}
	model := m.open().lend(&args)
	return receive(&args, take, func(out **C.uint8_t) failure { return C.ferrocast_model_to_bytes(model, out, &size) })
}

// Predict forecasts from one step after the last row of each series in history. The covariates that are known ahead
// go in future, which may be nil. For repeated calls, a [Predictor] is quicker.
func (m *Model) Predict(history, future *Table) (*Forecast, error) {
	var args arguments
	model, past, ahead := m.open().lend(&args), history.open().lend(&args), args.optional(future)
	return receive(&args, ownForecast, func(out **C.ferrocast_forecast) failure {
		return C.ferrocast_model_predict(model, past, ahead, out)
	})
}

// Config returns every setting of the model. It is also the option with which to read newer history.
func (m *Model) Config() (Config, error) {
	var args arguments
	model := m.open().lend(&args)
	return receiveJSON[Config](&args, func(out **C.char) failure { return C.ferrocast_model_config(model, out) })
}

// Describe says what the model holds.
func (m *Model) Describe() (map[string]any, error) {
	var args arguments
	model := m.open().lend(&args)
	return receiveJSON[map[string]any](&args, func(out **C.char) failure {
		return C.ferrocast_model_describe(model, out)
	})
}

// Close frees the model.
func (m *Model) Close() error {
	return m.open().close()
}

func ownModel(pointer *C.ferrocast_model) *Model {
	return &Model{newShared("model", pointer, func(p *C.ferrocast_model) { C.ferrocast_model_free(p) })}
}

func (m *Model) open() *handle[*C.ferrocast_model] {
	if m == nil {
		return nil
	}
	return m.handle
}

func (a *arguments) optional(table *Table) *C.ferrocast_table {
	if table == nil {
		return nil
	}
	return table.open().lend(a)
}
