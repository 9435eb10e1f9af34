package ferrocast_test

import (
	"context"
	"errors"
	"io"
	"reflect"
	"runtime"
	"sync"
	"testing"

	fc "ferrocast"
)

func handles() []io.Closer {
	table := sales()
	dataset, model := must(fc.NewDataset(table)), must(fc.Fit(background, table, quick))
	return []io.Closer{
		table, dataset, model, must(fc.NewTrainer(dataset)), must(fc.NewPredictor(model)),
		must(model.Predict(table, nil)), must(fc.NewBacktest(dataset, fc.BacktestOptions{Holdout: 5})),
	}
}

// everyMethodFails calls each method, Close included, with zero arguments.
func everyMethodFails(t *testing.T, value reflect.Value, code fc.ErrorCode) {
	for i := range value.NumMethod() {
		method := value.Method(i)
		arguments := make([]reflect.Value, method.Type().NumIn())
		for j := range arguments {
			if arguments[j] = reflect.Zero(method.Type().In(j)); method.Type().In(j) == reflect.TypeFor[context.Context]() {
				arguments[j] = reflect.ValueOf(background)
			}
		}
		if method.Type().IsVariadic() {
			arguments = arguments[:len(arguments)-1]
		}
		results := method.Call(arguments)
		last := results[len(results)-1].Interface()
		if parts, ok := last.(func(func(*fc.Forecast, error) bool)); ok {
			parts(func(_ *fc.Forecast, err error) bool { last = err; return false })
		}
		if err, _ := last.(error); !errors.Is(err, code) {
			t.Errorf("%v.%s gave %v", value.Type(), value.Type().Method(i).Name, err)
		}
	}
}

func TestClosedZeroAndNilValuesAreErrors(t *testing.T) {
	for _, handle := range handles() {
		succeeds(t, handle.Close())
		value := reflect.ValueOf(handle)
		everyMethodFails(t, value, fc.ErrClosed)
		everyMethodFails(t, reflect.New(value.Type().Elem()), fc.ErrArgument)
		everyMethodFails(t, reflect.Zero(value.Type()), fc.ErrArgument)
	}
	closed, model := sales(), must(fc.Fit(background, sales(), quick))
	succeeds(t, closed.Close())
	refused(t, failed(model.Predict(sales(), closed)), fc.ErrClosed, "table")
	refused(t, failed(model.Predict(nil, nil)), fc.ErrArgument, "nil")
	succeeds(t, model.Close())
}

func TestAHandleOutlivesItsSources(t *testing.T) {
	table := sales()
	dataset := must(fc.NewDataset(table))
	trainer := must(fc.NewTrainer(dataset, quick))
	succeeds(t, errors.Join(table.Close(), dataset.Close(), trainer.Fit(background, nil)))
	model := must(trainer.Model())
	predictor := must(fc.NewPredictor(model))
	succeeds(t, errors.Join(trainer.Close(), model.Close()))
	runtime.GC()
	equal(t, must(must(predictor.Predict(sales(), nil)).Floats("forecast")), unbroken())
}

func TestARunningFitCanBeWatchedButNotClosed(t *testing.T) {
	trainer := newTrainer(endless)
	ctx, cancel := context.WithCancel(background)
	defer cancel()
	started, ended := make(chan struct{}), make(chan error, 1)
	signal := sync.OnceFunc(func() { close(started) })
	go func() {
		defer signal()
		ended <- trainer.Fit(ctx, func(fc.Progress) error { signal(); return nil })
	}()
	<-started
	for range 3 {
		refused(t, trainer.Close(), fc.ErrBusy, "trainer")
		succeeds(t, must(trainer.Model()).Close())
	}
	cancel()
	refused(t, <-ended, context.Canceled, "")
	succeeds(t, trainer.Close())
}

func TestForecastsRaceWithClose(t *testing.T) {
	model, history := must(fc.Fit(background, sales(), quick)), sales()
	predictor, want := must(fc.NewPredictor(model)), predicted(model)
	var group sync.WaitGroup
	for worker := range 8 {
		predict := model.Predict
		if worker%2 == 0 {
			predict = predictor.Predict
		}
		group.Add(1)
		go func() {
			defer group.Done()
			for round := range 50 {
				forecast, err := predict(history, nil)
				if err == nil {
					equal(t, must(forecast.Floats("forecast")), want)
				} else {
					refused(t, err, fc.ErrClosed, "")
				}
				if round > 25 {
					if err := []io.Closer{model, predictor, history}[round%3].Close(); err != nil && !errors.Is(err, fc.ErrBusy) {
						refused(t, err, fc.ErrClosed, "")
					}
				}
			}
		}()
	}
	group.Wait()
}
