// A program for the first release. Later releases must build and run it unchanged.
package main

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"time"

	fc "ferrocast"
)

const days = 140

var (
	ctx      = context.Background()
	start    = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	settings = []fc.Config{
		fc.WithTime("day"), fc.WithTarget("sales"), fc.WithSeries("store"), fc.WithFuture("price"),
		fc.WithHorizon(7), fc.WithQuantiles(0.1, 0.9),
	}
)

func expect(holds bool) {
	if !holds {
		panic("a check failed")
	}
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	ok(err)
	return value
}

func failure[T any](_ T, err error) error { return err }

func with(more ...fc.Config) []fc.Config { return append(more, settings...) }

func height(table *fc.Table, err error) int {
	rows, _, err := must(table, err).Shape()
	ok(errors.Join(err, table.Close()))
	return rows
}

func price(day int) float64 { return float64(day*7%11) / 5 }

func truth(store, day int) float64 {
	return 50 + 20*float64(store) + 0.1*float64(day) + 5*math.Sin(2*math.Pi*float64(day)/7) - 3*price(day)
}

func rows(first, count int, withSales bool) *fc.Table {
	var stores []string
	var dates []time.Time
	var prices, sales []float64
	for store, name := range []string{"north", "south"} {
		for day := first; day < first+count; day++ {
			stores, dates = append(stores, name), append(dates, start.AddDate(0, 0, day))
			prices, sales = append(prices, price(day)), append(sales, truth(store, day))
		}
	}
	columns := []fc.Column{fc.StringColumn("store", stores), fc.DateColumn("day", dates), fc.FloatColumn("price", prices)}
	if withSales {
		columns = append(columns, fc.FloatColumn("sales", sales))
	}
	return must(fc.NewTable(columns...))
}

func check(forecast *fc.Forecast, err error) {
	defer must(forecast, err).Close()
	fields := must(forecast.Fields())
	expect(len(fields) == 5 && fields[1].Name == "day" && fields[1].Type == fc.TypeTime)
	expect(must(forecast.Strings("store"))[13] == "south")
	expect(must(forecast.Times("day"))[0].Equal(start.AddDate(0, 0, days)))
	low, high := must(forecast.Floats("q0.1")), must(forecast.Floats("q0.9"))
	for row, value := range must(forecast.Floats("forecast")) {
		expect(math.Abs(value-truth(row/7, days+row%7)) < 1.5 && low[row] <= high[row])
	}
}

// train steps a fit, cancels it, and ends it from a checkpoint.
func train(dataset *fc.Dataset) *fc.Model {
	descent := with(fc.WithSolver(fc.SolverGradient), fc.WithEpochs(100), fc.WithLearningRate(0.02))
	first := must(fc.NewTrainer(dataset, descent...))
	early := must(first.Advance(ctx, fc.Limit{Steps: 5, Time: time.Minute}))
	expect(early.Phase == fc.PhaseTraining && early.Step == 5 && early.TotalEpochs == 100 && early.Loss > 0)
	ended, cancel := context.WithCancel(ctx)
	cancel()
	err := first.Fit(ended, nil)
	expect(errors.Is(err, fc.ErrCancelled) && errors.Is(err, context.Canceled))
	ok(first.SaveCheckpoint("checkpoint"))
	ok(first.Close())
	expect(errors.Is(failure(first.Progress()), fc.ErrClosed))

	trainer := must(fc.ResumeTrainer(dataset, "checkpoint", descent...))
	defer trainer.Close()
	var last fc.Progress
	ok(trainer.Fit(ctx, func(progress fc.Progress) error { last = progress; return nil }))
	expect(last.Phase == fc.PhaseDone && last.Elapsed > 0 && height(trainer.History()) == 100)
	summary := must(trainer.Summary())
	expect(summary.Steps == early.TotalSteps && summary.Solver == "gradient" && summary.Series == 2)
	profile := must(trainer.Profile())
	expect(profile.WallSeconds > 0 && must(profile.Compare(profile)).Slowdown == 0)
	return must(trainer.Model())
}

func load(dataset *fc.Dataset) {
	source := must(dataset.Windows(fc.WindowOptions{}.Lags(14).Horizon(7).Holdout(20).Split(fc.SplitTrain)))
	loader := must(fc.NewLoader(source, fc.LoaderOptions{}.BatchSize(32).Sampler(fc.SamplerShuffled)))
	seen := 0
	loader.Epoch(ctx)(func(batch *fc.Batch, err error) bool {
		defer must(batch, err).Close()
		series, ahead := must(fc.Values[int64](batch, "series")), must(fc.Values[float32](batch, "future_target"))
		for item, origin := range must(fc.Values[int64](batch, "origin")) {
			expect(math.Abs(float64(ahead[7*item])-truth(int(series[item]), int(origin))) < 1e-3)
		}
		seen += must(batch.Shape("past_target"))[0]
		return true
	})
	expect(seen == 200)
	ok(loader.Restore(must(loader.Position())))

	samples := must(fc.Samples{Arrays: []fc.Array{fc.NewArray("y", []int16{3, 1, 4, 1})}}.Source())
	must(fc.NewLoader(samples, nil)).Take(ctx, []int64{2, 0})(func(batch *fc.Batch, err error) bool {
		ok(fc.View(must(batch, err), "y", func(labels []int16) { seen = int(labels[0]) }))
		return true
	})
	expect(seen == 4)
}

func main() {
	expect(fc.Version() != "" && must(fc.Devices())[0].Name == "cpu")
	ok(rows(0, days, true).WriteFile("sales.csv"))
	table, future := must(fc.ReadTable("sales.csv", settings...)), rows(days, 7, false)
	dataset := must(fc.NewDataset(table, settings...))
	expect(must(dataset.Describe())["frequency"] == "D" && len(must(dataset.Warnings())) == 0)

	ok(train(dataset).Save("model"))
	model := must(fc.ParseModel(must(must(fc.LoadModel("model")).Bytes())))
	expect(must(model.Describe())["kind"] == "additive" && must(model.Evaluate(table)).MAE < 1)
	check(model.Predict(table, future))
	expect(height(must(model.Predict(table, future)).Components()) == 14)
	alone := must(dataset.InGroup(fc.Group{Rank: 0, WorldSize: 1, AllReduce: func([]float32) error { return nil }}))
	expect(must(must(fc.WarmTrainer(alone, model)).Advance(ctx, fc.Limit{Steps: 1})).Step == 1)

	week := fc.Seasonality{Name: "weekly", Harmonics: 2, Mode: fc.ModeAdditive}
	fleet := with(fc.WithPerSeries(true), fc.WithGrowth(fc.GrowthLinear), fc.WithSeasonalities(week))
	check(must(fc.Fit(ctx, table, fleet...)).Predict(table, future))

	preparer := must(fc.NewPreparer("store", settings...))
	ok(preparer.AddPath(ctx, "sales.csv"))
	ok(must(preparer.Finish(ctx)).Close())
	ok(preparer.Close())
	stored, predictor := must(fc.OpenDataset("store")), must(fc.NewPredictor(model))
	check(predictor.PredictDataset(stored, future))
	parts := 0
	predictor.PredictParts(ctx, stored, future, 7)(func(part *fc.Forecast, err error) bool {
		parts++
		return height(must(part, err).Table()) == 7
	})
	expect(parts == 2 && height(must(predictor.Hindcast(table)).Table()) == 280)

	backtest := must(fc.NewBacktest(dataset, fc.BacktestOptions{Holdout: 14, Stride: 7, Refit: fc.RefitFull}, settings...))
	ok(backtest.Run(ctx, nil))
	summary := must(backtest.Summary())
	expect(summary.MAE < 1 && summary.Baseline.MAE > 2 && summary.Fits == 2)
	expect(height(backtest.Forecasts()) == 28 && height(backtest.BySeries()) == 2 && height(backtest.ByStep()) == 7)

	load(dataset)
	expect(height(fc.Holidays("US", 2024, 2024)) >= 10 && height(fc.HolidayRegions()) > 100)
	var detail *fc.Error
	misspelt := must(fc.ParseConfig([]byte(`{"model": {"horizn": 7}}`)))
	expect(errors.As(failure(fc.ResolveConfig(misspelt)), &detail) && detail.Code == fc.ErrConfig && detail.Message != "")
	expect(errors.Is(failure(model.Predict(table, nil)), fc.ErrData))
	expect(errors.Is(failure(fc.LoadModel("absent")), fs.ErrNotExist))
	expect(errors.Is(failure(fc.ParseModel([]byte("no model"))), fc.ErrFormat))
}
