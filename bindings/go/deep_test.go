package ferrocast_test

import (
	"slices"
	"testing"

	fc "ferrocast"
)

func tiny(kind fc.Kind, option fc.Config) *fc.Model {
	size := fc.Config{"model": {"lags": 7, "horizon": 2, "hidden_size": 4}, "train": {"steps": 3, "batch_size": 8}}
	return must(fc.Fit(background, sales(), size, option, fc.WithKind(kind)))
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

func TestALonePathIsTheForecast(t *testing.T) {
	model := tiny(fc.KindDeepAR, fc.WithHead(fc.HeadNormal))
	forecast := must(must(fc.NewPredictor(model, fc.WithSamples(1), fc.WithHorizon(5))).Predict(sales(), nil))
	paths := must(forecast.Paths())
	equal(t, rows(paths), 10)
	near(t, must(paths.Floats("path_1"))[9], must(forecast.Floats("forecast"))[9], 1e-3)
	refused(t, failed(forecast.Attention()), fc.ErrArgument, "only tft")
}

func TestImportancesAndAttentionAreShares(t *testing.T) {
	forecast := must(tiny(fc.KindTFT, fc.WithTimeFeatures(fc.TimeFeatureDayOfWeek)).Predict(sales(), nil))
	importances, attention := must(forecast.Importances()), must(forecast.Attention())
	equal(t, slices.Contains(must(importances.Strings("variable")), "day_of_week"), true)
	roles := slices.Compact(must(importances.Strings("role")))
	near(t, sum(must(importances.Floats("importance"))), float64(len(roles)), 1e-4)
	near(t, sum(must(attention.Floats("attention"))), 2*2, 1e-4)
	equal(t, must(attention.Ints("attended_step"))[0], -6)
}

func TestAModelFromACorpusIsBacktestedWithoutTraining(t *testing.T) {
	size := fc.Config{"model": {"kind": "lag_llama", "lags": 2, "hidden_size": 4, "layers": 1, "samples": 2}}
	parts := []*fc.Dataset{must(fc.NewDataset(sales())), must(fc.NewDataset(sales()))}
	trainer := must(fc.NewTrainer(must(fc.NewCorpus(parts, []float64{3, 1})), size, fc.WithSteps(3)))
	equal(t, trainer.Fit(background, nil), nil)
	model := must(trainer.Model())
	dataset := must(fc.NewDataset(sales(), must(model.ConfigFor(sales()))))
	backtest := must(fc.BacktestFromModel(dataset, fc.BacktestOptions{Holdout: 3}, model))
	equal(t, backtest.Run(background, nil), nil)
	equal(t, must(backtest.Summary()).Steps, 0)
	equal(t, rows(must(backtest.Forecasts())), 2*3)
	refused(t, failed(fc.NewCorpus(parts, []float64{1})), fc.ErrArgument, "1 weights")
	refused(t, failed(fc.ModelFromTensors(must(model.Bytes()), size)), fc.ErrFormat, "unexpected: `checksum`")
}
