package ferrocast

// #include <ferrocast.h>
import "C"

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
)

// A Backtest fits and forecasts over rolling origins. Its results are ready once it is done.
type Backtest struct {
	handle *handle[*C.ferrocast_backtest]
}

// BacktestOptions says which origins a backtest forecasts from.
type BacktestOptions struct {
	_       keyed
	Holdout int // the steps held out at the end of each series
	Stride  int // the steps from one origin to the next; 0 means 1
	Refit   Refit
}

// A Refit is the training that a backtest does at each origin after the first.
type Refit int

// The kinds of refit.
const (
	RefitNone Refit = C.FERROCAST_REFIT_NONE // one fit serves every origin
	RefitWarm Refit = C.FERROCAST_REFIT_WARM // continue from the weights of the origin before
	RefitFull Refit = C.FERROCAST_REFIT_FULL // fit from the start
)

// NewBacktest starts a backtest.
func NewBacktest(dataset *Dataset, origins BacktestOptions, options ...Config) (*Backtest, error) {
	var args arguments
	data, config, plain := dataset.open().lend(&args), args.config(options), args.origins(origins)
	return receive(&args, ownBacktest, func(out **C.ferrocast_backtest) failure {
		return C.ferrocast_backtest_new(data, config, &plain, out)
	})
}

// BacktestFromModel starts a backtest from a model's weights and settings, with changes on top. With [RefitNone]
// nothing is trained. Otherwise the model is continued before each origin, the first included.
func BacktestFromModel(dataset *Dataset, origins BacktestOptions, model *Model, changes ...Config) (*Backtest, error) {
	var args arguments
	data, config, plain := dataset.open().lend(&args), args.config(changes), args.origins(origins)
	start := model.open().lend(&args)
	return receive(&args, ownBacktest, func(out **C.ferrocast_backtest) failure {
		return C.ferrocast_backtest_from_model(data, config, &plain, start, out)
	})
}

func (a *arguments) origins(origins BacktestOptions) C.ferrocast_backtest_options {
	if origins.Holdout < 0 || origins.Stride < 0 {
		a.fail(newError(ErrArgument, "Holdout is %d and Stride is %d; neither may be negative",
			origins.Holdout, origins.Stride))
	}
	return C.ferrocast_backtest_options{
		size:    C.sizeof_ferrocast_backtest_options,
		holdout: C.size_t(origins.Holdout),
		stride:  C.size_t(cmp.Or(origins.Stride, 1)),
		refit:   C.int32_t(origins.Refit),
	}
}

// Run works to the end, like [Trainer.Fit].
func (b *Backtest) Run(ctx context.Context, report func(Progress) error) error {
	return finish(ctx, b.open(), b.Advance, report)
}

// Advance works until the backtest is done, the limit is reached or ctx ends.
func (b *Backtest) Advance(ctx context.Context, limit Limit) (Progress, error) {
	var args arguments
	backtest, token := b.open().lendUnless(ctx, &args), args.cancelToken(ctx)
	return receiveProgress(ctx, &args, func(out *C.ferrocast_progress) failure {
		if failed := C.ferrocast_backtest_set_cancel_token(backtest, token); failed != nil {
			return failed
		}
		return C.ferrocast_backtest_advance(backtest, C.uint64_t(limit.Steps), limit.milliseconds(), out)
	})
}

// Warnings returns the warnings so far.
func (b *Backtest) Warnings() ([]Warning, error) {
	var args arguments
	backtest := b.open().lend(&args)
	return receiveJSON[[]Warning](&args, func(out **C.char) failure {
		return C.ferrocast_backtest_warnings(backtest, out)
	})
}

// Summary returns the overall metrics.
func (b *Backtest) Summary() (BacktestSummary, error) {
	var args arguments
	backtest := b.open().lend(&args)
	return receiveJSON[BacktestSummary](&args, func(out **C.char) failure {
		return C.ferrocast_backtest_summary(backtest, out)
	})
}

// Forecasts has every forecast: the series columns, origin, the time column, step, actual, forecast and the quantiles.
func (b *Backtest) Forecasts() (*Table, error) {
	var args arguments
	backtest := b.open().lend(&args)
	return receive(&args, ownTable, func(out **C.ferrocast_table) failure {
		return C.ferrocast_backtest_forecasts(backtest, out)
	})
}

// BySeries has the metrics of each series.
func (b *Backtest) BySeries() (*Table, error) {
	var args arguments
	backtest := b.open().lend(&args)
	return receive(&args, ownTable, func(out **C.ferrocast_table) failure {
		return C.ferrocast_backtest_by_series(backtest, out)
	})
}

// ByStep has the metrics of each step ahead.
func (b *Backtest) ByStep() (*Table, error) {
	var args arguments
	backtest := b.open().lend(&args)
	return receive(&args, ownTable, func(out **C.ferrocast_table) failure {
		return C.ferrocast_backtest_by_step(backtest, out)
	})
}

// Profile says where the time went.
func (b *Backtest) Profile() (Profile, error) {
	var args arguments
	backtest := b.open().lend(&args)
	return receiveJSON[Profile](&args, func(out **C.char) failure {
		return C.ferrocast_backtest_profile(backtest, out)
	})
}

// Close frees the backtest.
func (b *Backtest) Close() error {
	return b.open().close()
}

func ownBacktest(pointer *C.ferrocast_backtest) *Backtest {
	return &Backtest{newExclusive("backtest", pointer, func(p *C.ferrocast_backtest) { C.ferrocast_backtest_free(p) })}
}

func (b *Backtest) open() *handle[*C.ferrocast_backtest] {
	if b == nil {
		return nil
	}
	return b.handle
}

// Metrics measure forecast error. One that cannot be measured is NaN.
type Metrics struct {
	MAE   float64 `json:"mae"`
	MSE   float64 `json:"mse"`
	RMSE  float64 `json:"rmse"`
	SMAPE float64 `json:"smape"` // from 0 to 200
	MASE  float64 `json:"mase"`
}

// A BacktestSummary has the overall results of a backtest.
type BacktestSummary struct {
	Metrics
	Baseline   Metrics `json:"baseline"` // seasonal naive
	Naive      Metrics `json:"naive"`    // the last value, repeated
	Pinball    float64 `json:"pinball"`  // NaN without quantiles
	Coverage   float64 `json:"coverage"` // the share of values between the outermost quantiles, or NaN
	Series     int     `json:"series"`
	Origins    int     `json:"origins"`
	Fits       int     `json:"fits"`
	Solver     string  `json:"solver"`
	Steps      uint64  `json:"steps"`
	Parameters int     `json:"parameters"`
	FitSeconds float64 `json:"fit_seconds"`
	Device     string  `json:"device"`
}

// UnmarshalJSON reads null as NaN.
func (s *BacktestSummary) UnmarshalJSON(data []byte) error {
	type fields BacktestSummary
	nan := math.NaN()
	unknown := Metrics{nan, nan, nan, nan, nan}
	*s = BacktestSummary{Metrics: unknown, Baseline: unknown, Naive: unknown, Pinball: nan, Coverage: nan}
	return json.Unmarshal(data, (*fields)(s))
}
