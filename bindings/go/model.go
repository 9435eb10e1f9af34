package ferrocast

// #include <ferrocast.h>
import "C"

import (
	"encoding/json"
	"math"
	"unsafe"
)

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

// ModelFromTensors makes a Lag-Llama from its settings and the contents of a safetensors file with each of its
// parameters.
func ModelFromTensors(data []byte, options ...Config) (*Model, error) {
	var args arguments
	config, bytes := args.config(options), unsafe.Pointer(unsafe.SliceData(data))
	return receive(&args, ownModel, func(out **C.ferrocast_model) failure {
		return C.ferrocast_model_from_tensors(config, bytes, C.size_t(len(data)), out)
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

// ConfigFor returns those settings with changes on top, for a dataset of table on which to continue or backtest the
// model. For Lag-Llama, a column that its own settings name and the table lacks goes back to its default.
func (m *Model) ConfigFor(table *Table, changes ...Config) (Config, error) {
	var args arguments
	model, rows, config := m.open().lend(&args), table.open().lend(&args), args.config(changes)
	return receiveJSON[Config](&args, func(out **C.char) failure {
		return C.ferrocast_model_config_for(model, rows, config, out)
	})
}

// Dataset makes one of table on which to continue or backtest the model, with the settings of [Model.ConfigFor]. The
// rows are read on the model's calendar, so they may be too few to show it.
func (m *Model) Dataset(table *Table, changes ...Config) (*Dataset, error) {
	var args arguments
	model, rows, config := m.open().lend(&args), table.open().lend(&args), args.config(changes)
	return receive(&args, ownDataset, func(out **C.ferrocast_dataset) failure {
		return C.ferrocast_model_dataset(model, rows, config, out)
	})
}

// Describe says what the model holds.
func (m *Model) Describe() (map[string]any, error) {
	var args arguments
	model := m.open().lend(&args)
	return receiveJSON[map[string]any](&args, func(out **C.char) failure {
		return C.ferrocast_model_describe(model, out)
	})
}

// Parameters has a row for each fitted number: output, component, series, feature, step, value, and effect in the
// data's units.
func (m *Model) Parameters() (*Table, error) {
	var args arguments
	model := m.open().lend(&args)
	return receive(&args, ownTable, func(out **C.ferrocast_table) failure {
		return C.ferrocast_model_parameters(model, out)
	})
}

// Seasons has the curve of each season over one period: output, component, series, position, value and effect.
func (m *Model) Seasons() (*Table, error) {
	var args arguments
	model := m.open().lend(&args)
	return receive(&args, ownTable, func(out **C.ferrocast_table) failure { return C.ferrocast_model_seasons(model, out) })
}

// An Evaluation scores a model on a table. The loss and the scaled errors are on the scaled target.
type Evaluation struct {
	Windows    int     `json:"windows"`
	Loss       float64 `json:"loss"` // without the penalty
	Penalty    float64 `json:"penalty"`
	MAE        float64 `json:"mae"`
	RMSE       float64 `json:"rmse"`
	ScaledMAE  float64 `json:"scaled_mae"`
	ScaledRMSE float64 `json:"scaled_rmse"`

	Warnings []Warning `json:"warnings"` // about the table
}

// UnmarshalJSON reads null as NaN.
func (e *Evaluation) UnmarshalJSON(data []byte) error {
	type fields Evaluation
	nan := math.NaN()
	*e = Evaluation{Loss: nan, Penalty: nan, MAE: nan, RMSE: nan, ScaledMAE: nan, ScaledRMSE: nan}
	return json.Unmarshal(data, (*fields)(e))
}

// Evaluate scores every window of a table.
func (m *Model) Evaluate(table *Table) (Evaluation, error) {
	var args arguments
	model, rows := m.open().lend(&args), table.open().lend(&args)
	return receiveJSON[Evaluation](&args, func(out **C.char) failure {
		return C.ferrocast_model_evaluate(model, rows, out)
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
