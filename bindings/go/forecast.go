package ferrocast

// #include <ferrocast.h>
import "C"

import (
	"math"
	"time"
)

// A Forecast has the series columns, the time column under its own name, "forecast", then "q0.1" and so on.
// Keys and times have the type and zone in which they came.
type Forecast struct {
	handle *handle[*C.ferrocast_forecast]
}

// Table returns the forecast as a table of its own, to write or export. Nothing is copied.
func (f *Forecast) Table() (*Table, error) {
	return f.derive(func(forecast *C.ferrocast_forecast, out **C.ferrocast_table) failure {
		return C.ferrocast_forecast_table(forecast, out)
	})
}

// Fields lists the columns in order.
func (f *Forecast) Fields() ([]Field, error) {
	return forecastColumn(f, "", func(table *Table, _ string) ([]Field, error) { return table.Fields() })
}

// Floats copies a column, like [Table.Floats].
func (f *Forecast) Floats(name string) ([]float64, error) {
	return forecastColumn(f, name, (*Table).Floats)
}

// Ints copies a column, like [Table.Ints].
func (f *Forecast) Ints(name string) ([]int64, error) {
	return forecastColumn(f, name, (*Table).Ints)
}

// Strings copies a column, like [Table.Strings].
func (f *Forecast) Strings(name string) ([]string, error) {
	return forecastColumn(f, name, (*Table).Strings)
}

// Times copies a column, like [Table.Times].
func (f *Forecast) Times(name string) ([]time.Time, error) {
	return forecastColumn(f, name, (*Table).Times)
}

// Components has the forecast's rows, with "forecast" and then a column for each term of the model, which sum to it.
func (f *Forecast) Components() (*Table, error) {
	return f.QuantileComponents(math.NaN())
}

// QuantileComponents has a trained quantile's column, and the terms of its distance from the forecast.
func (f *Forecast) QuantileComponents(quantile float64) (*Table, error) {
	return f.derive(func(forecast *C.ferrocast_forecast, out **C.ferrocast_table) failure {
		return C.ferrocast_forecast_components(forecast, C.double(quantile), out)
	})
}

// Paths has the forecast's rows, with the sample paths of DeepAR or Lag-Llama that it came from: "path_1", "path_2" and
// so on.
func (f *Forecast) Paths() (*Table, error) {
	return f.derive(func(forecast *C.ferrocast_forecast, out **C.ferrocast_table) failure {
		return C.ferrocast_forecast_paths(forecast, out)
	})
}

// Importances says how much a TFT relied on each input: the series columns, "role", "variable", "importance". For each
// series, those of one role add up to 1.
func (f *Forecast) Importances() (*Table, error) {
	return f.derive(func(forecast *C.ferrocast_forecast, out **C.ferrocast_table) failure {
		return C.ferrocast_forecast_importances(forecast, out)
	})
}

// Attention says where a TFT looked: the series columns, "step", "attended_step", "attention". Steps count from the
// last row of the history, which is 0. For each series and "step", attention adds up to 1.
func (f *Forecast) Attention() (*Table, error) {
	return f.derive(func(forecast *C.ferrocast_forecast, out **C.ferrocast_table) failure {
		return C.ferrocast_forecast_attention(forecast, out)
	})
}

// Warnings returns the warnings about the history and the forecast.
func (f *Forecast) Warnings() ([]Warning, error) {
	var args arguments
	forecast := f.open().lend(&args)
	return receiveJSON[[]Warning](&args, func(out **C.char) failure {
		return C.ferrocast_forecast_warnings(forecast, out)
	})
}

// Status has a row for each series, which says how it was forecast.
func (f *Forecast) Status() (*Table, error) {
	return f.derive(func(forecast *C.ferrocast_forecast, out **C.ferrocast_table) failure {
		return C.ferrocast_forecast_status(forecast, out)
	})
}

// History is the history as it was understood, for plots: the series columns, the time column and "actual".
func (f *Forecast) History() (*Table, error) {
	return f.derive(func(forecast *C.ferrocast_forecast, out **C.ferrocast_table) failure {
		return C.ferrocast_forecast_history(forecast, out)
	})
}

// Close frees the forecast.
func (f *Forecast) Close() error {
	return f.open().close()
}

// derive calls one of the functions that make a table from a forecast.
func (f *Forecast) derive(function func(*C.ferrocast_forecast, **C.ferrocast_table) failure) (*Table, error) {
	var args arguments
	forecast := f.open().lend(&args)
	return receive(&args, ownTable, func(out **C.ferrocast_table) failure { return function(forecast, out) })
}

func forecastColumn[T any](f *Forecast, name string, read func(*Table, string) ([]T, error)) ([]T, error) {
	table, err := f.Table()
	if err != nil {
		return nil, err
	}
	defer table.Close()
	return read(table, name)
}

func ownForecast(pointer *C.ferrocast_forecast) *Forecast {
	return &Forecast{newShared("forecast", pointer, func(p *C.ferrocast_forecast) { C.ferrocast_forecast_free(p) })}
}

func (f *Forecast) open() *handle[*C.ferrocast_forecast] {
	if f == nil {
		return nil
	}
	return f.handle
}
