package ferrocast_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	fc "ferrocast"
)

func TestAFitReportsOnItself(t *testing.T) {
	dataset := must(fc.NewDataset(sales()))
	equal(t, must(dataset.Describe())["frequency"], "D")
	equal(t, must(must(dataset.Status()).Ints("missing")), []int64{1, 1})
	trainer := must(fc.NewTrainer(dataset, quick))
	var last fc.Progress
	succeeds(t, trainer.Fit(background, func(progress fc.Progress) error {
		last = progress
		equal(t, must(trainer.Progress()).Step, progress.Step)
		return nil
	}))
	equal(t, last.Phase == fc.PhaseDone && last.Step == 400 && last.TotalSteps == 400 && last.Elapsed > 0, true)

	warning := must(dataset.Warnings())[0]
	equal(t, warning.Code, "missing_values")
	equal(t, slices.Contains(must(trainer.Warnings()), warning), true)
	equal(t, must(must(trainer.Status()).Strings("unique_id")), []string{"a", "b"})
	losses := must(must(trainer.History()).Floats("loss"))
	equal(t, losses[len(losses)-1] < losses[0] && rows(must(trainer.RangeTest())) > 0, true)
	summary := must(trainer.Summary())
	if summary.Steps != 400 || summary.Series != 2 || summary.Device != "cpu" || !math.IsNaN(summary.ValidationLoss) ||
		summary.Parameters*summary.Windows*summary.BatchSize == 0 || summary.Epochs != last.Epoch ||
		!(summary.Loss*summary.LearningRate*summary.FitSeconds > 0) {
		t.Errorf("%+v", summary)
	}

	forecast := must(must(trainer.Model()).Predict(sales(), nil))
	equal(t, must(forecast.Times("ds"))[:3], []time.Time{day(120), day(121), day(122)})
	equal(t, []int{rows(must(forecast.Status())), rows(must(forecast.History()))}, []int{2, 240})
	succeeds(t, failed(forecast.Warnings()))
}

func TestAContextStopsARunningFit(t *testing.T) {
	trainer := newTrainer(endless)
	ctx, cancel := context.WithTimeout(background, 50*time.Millisecond)
	defer cancel()
	// With no limit, only the context can end this call.
	_, err := trainer.Advance(ctx, fc.Limit{})
	refused(t, err, context.DeadlineExceeded, "cancelled")
	refused(t, err, fc.ErrCancelled, "")
	stopped := must(trainer.Progress()).Step
	equal(t, must(trainer.Advance(background, fc.Limit{Steps: 5})).Step, stopped+5)
	equal(t, must(trainer.Advance(background, fc.Limit{Time: -time.Second})).Phase, fc.PhaseTraining)

	ctx, stop := context.WithCancelCause(background)
	cause := errors.New("shutting down")
	stop(cause)
	refused(t, trainer.Fit(ctx, nil), cause, "shutting down")
	refused(t, failed(fc.Fit(ctx, sales())), context.Canceled, "")
}

func TestAReportsErrorOrPanicReachesTheCaller(t *testing.T) {
	trainer, planted := newTrainer(endless), errors.New("planted")
	equal(t, trainer.Fit(background, func(fc.Progress) error { return planted }), planted)
	func() {
		defer func() { equal(t, recover(), any(planted)) }()
		trainer.Fit(background, func(fc.Progress) error { panic(planted) })
	}()
	succeeds(t, failed(trainer.Advance(background, fc.Limit{Steps: 1})))
	succeeds(t, trainer.Close())
}

func TestAResumedFitEqualsAnUnbrokenOne(t *testing.T) {
	path, trainer := filepath.Join(t.TempDir(), "checkpoint"), newTrainer(quick)
	for must(trainer.Advance(background, fc.Limit{Steps: 37})).Step < 100 {
	}
	succeeds(t, trainer.SaveCheckpoint(path))
	dataset := must(fc.NewDataset(sales()))
	resumed := must(fc.ResumeTrainer(dataset, path, quick))
	equal(t, must(resumed.Progress()).Step, must(trainer.Progress()).Step)
	succeeds(t, resumed.Fit(background, nil))
	equal(t, predicted(must(resumed.Model())), unbroken())
	if _, err := fc.ResumeTrainer(dataset, path, quick, fc.WithSeed(1)); err == nil {
		t.Error("a checkpoint of other settings was taken")
	}
}

func TestAWarmStartBeginsAtTheModel(t *testing.T) {
	model := must(fc.Fit(background, sales(), quick))
	trainer := must(fc.WarmTrainer(must(model.Dataset(sales())), model,
		fc.WithSteps(1), fc.WithLearningRate(1e-9)))
	succeeds(t, trainer.Fit(background, nil))
	before := predicted(model)
	for row, after := range predicted(must(trainer.Model())) {
		equal(t, math.Abs(after-before[row]) < 0.01, true)
	}
}

func TestModelsSurviveFilesAndBytes(t *testing.T) {
	model, path := must(fc.Fit(background, sales(), quick)), filepath.Join(t.TempDir(), "model")
	succeeds(t, model.Save(path))
	bytes := must(model.Bytes())
	equal(t, predicted(must(fc.LoadModel(path))), predicted(model))
	equal(t, predicted(must(fc.ParseModel(bytes))), predicted(model))
	equal(t, must(model.Describe())["kind"], "additive")
	refused(t, failed(fc.ParseModel(bytes[:len(bytes)-1])), fc.ErrFormat, "")
}

func TestAFutureTableMovesTheForecast(t *testing.T) {
	steps, promo, values := make([]int64, 100), make([]float64, 100), make([]float64, 100)
	for row := range steps {
		steps[row], promo[row] = int64(row), float64(row*row%5%2)
		values[row] = 10 + 5*promo[row]
	}
	history := must(fc.NewTable(fc.IntColumn("ds", steps), fc.FloatColumn("promo", promo), fc.FloatColumn("y", values)))
	model := must(fc.Fit(background, history, fc.WithFuture("promo")))
	predictor := must(fc.NewPredictor(model, fc.WithHorizon(2)))
	equal(t, must(predictor.Config())["model"]["horizon"], any(json.Number("2")))
	future := must(fc.NewTable(fc.IntColumn("ds", []int64{100, 101}), fc.FloatColumn("promo", []float64{0, 1})))
	got := must(must(predictor.Predict(history, future)).Floats("forecast"))
	equal(t, []float64{math.Round(got[0]), math.Round(got[1])}, []float64{10, 15})
	refused(t, failed(model.Predict(history, nil)), fc.ErrData, "promo")
}

func TestABacktestScoresItsOwnForecasts(t *testing.T) {
	dataset := must(fc.NewDataset(sales()))
	refused(t, failed(fc.NewBacktest(dataset, fc.BacktestOptions{Holdout: -1})), fc.ErrArgument, "negative")
	backtest := must(fc.NewBacktest(dataset, fc.BacktestOptions{Holdout: 9, Stride: 3, Refit: fc.RefitWarm}, quick))
	cancelled, cancel := context.WithCancel(background)
	cancel()
	refused(t, backtest.Run(cancelled, nil), context.Canceled, "")
	succeeds(t, backtest.Run(background, nil))

	forecasts, total := must(backtest.Forecasts()), 0.0
	actual := must(forecasts.Floats("actual"))
	for row, value := range must(forecasts.Floats("forecast")) {
		total += math.Abs(value - actual[row])
	}
	scores := must(backtest.Summary())
	if len(actual) != 18 || !(math.Abs(scores.MAE-total/18) < 1e-9) || scores.Fits != 3 || scores.Series != 2 ||
		!(scores.MSE*scores.RMSE*scores.SMAPE*scores.MASE*scores.Baseline.MAE*scores.Naive.MAE > 0) ||
		!(scores.Pinball*scores.Coverage*scores.FitSeconds > 0) {
		t.Errorf("%d forecasts, %+v", len(actual), scores)
	}
	equal(t, []int{rows(must(backtest.BySeries())), rows(must(backtest.ByStep()))}, []int{2, 3})
	equal(t, len(must(backtest.Warnings())) > 0 && must(backtest.Profile()).WallSeconds > 0, true)
}

func TestProfilesCompareAfterBeingSaved(t *testing.T) {
	profile := func(seed int) (saved fc.Profile) {
		trainer := newTrainer(quick, fc.WithSeed(seed))
		succeeds(t, trainer.Fit(background, nil))
		succeeds(t, json.Unmarshal(must(json.Marshal(must(trainer.Profile()))), &saved))
		return saved
	}
	before, after := profile(1), profile(2)
	equal(t, strings.Contains(must(before.Text()), before.Ops[0].Name), true)
	comparison := must(before.Compare(after))
	equal(t, comparison.Settings, []fc.Change{{Key: "train.seed", Before: json.Number("1"), After: json.Number("2")}})
	equal(t, math.Abs(comparison.Slowdown-(after.WallSeconds/before.WallSeconds-1)) < 1e-9, true)
	equal(t, strings.Contains(comparison.Text, comparison.Actions[0].Name), true)
	refused(t, failed(before.Compare(fc.Profile{})), fc.ErrFormat, "not a ferrocast profile")
}
