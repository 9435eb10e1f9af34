package ferrocast

// #include <ferrocast.h>
import "C"

// A Predictor is a model made ready to forecast with no set-up in each call.
// Its calls take turns, so keep several to forecast in parallel.
type Predictor struct {
	handle *handle[*C.ferrocast_predictor]
}

// NewPredictor readies a model. The changes may set the run section, how files are read, and what needs no new fit:
// the horizon where the model allows it, the dates of events, a distribution's quantiles, and the number and seed of
// sample paths.
func NewPredictor(model *Model, changes ...Config) (*Predictor, error) {
	var args arguments
	fitted, config := model.open().lend(&args), args.config(changes)
	return receive(&args, ownPredictor, func(out **C.ferrocast_predictor) failure {
		return C.ferrocast_predictor_new(fitted, config, out)
	})
}

// Predict is like [Model.Predict].
func (p *Predictor) Predict(history, future *Table) (*Forecast, error) {
	var args arguments
	predictor, past, ahead := p.open().lend(&args), history.open().lend(&args), args.optional(future)
	return receive(&args, ownForecast, func(out **C.ferrocast_forecast) failure {
		return C.ferrocast_predictor_predict(predictor, past, ahead, out)
	})
}

// Hindcast forecasts history itself, from every origin whose lags and horizon lie inside it. The forecast has "origin"
// before the time column, and "step" and "actual" after it.
func (p *Predictor) Hindcast(history *Table) (*Forecast, error) {
	var args arguments
	predictor, past := p.open().lend(&args), history.open().lend(&args)
	return receive(&args, ownForecast, func(out **C.ferrocast_forecast) failure {
		return C.ferrocast_predictor_hindcast(predictor, past, out)
	})
}

// Config returns every setting: the model's, with the changes.
func (p *Predictor) Config() (Config, error) {
	var args arguments
	predictor := p.open().lend(&args)
	return receiveJSON[Config](&args, func(out **C.char) failure {
		return C.ferrocast_predictor_config(predictor, out)
	})
}

// Close frees the predictor.
func (p *Predictor) Close() error {
	return p.open().close()
}

func ownPredictor(pointer *C.ferrocast_predictor) *Predictor {
	return &Predictor{newExclusive("predictor", pointer, func(p *C.ferrocast_predictor) { C.ferrocast_predictor_free(p) })}
}

func (p *Predictor) open() *handle[*C.ferrocast_predictor] {
	if p == nil {
		return nil
	}
	return p.handle
}
