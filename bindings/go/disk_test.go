package ferrocast_test

import (
	"context"
	"path/filepath"
	"testing"

	fc "ferrocast"
)

func prepared(t *testing.T) string {
	folder := filepath.Join(t.TempDir(), "sales")
	preparer := must(fc.NewPreparer(folder))
	defer preparer.Close()
	succeeds(t, preparer.AddTable(background, sales()))
	succeeds(t, must(preparer.Finish(background)).Close())
	equal(t, must(preparer.Progress()).Stage, "writing")
	return folder
}

func TestADatasetOnDiskGivesItsTablesForecastInParts(t *testing.T) {
	dataset := must(fc.OpenDataset(prepared(t)))
	trainer := must(fc.NewTrainer(dataset, quick))
	succeeds(t, trainer.Fit(background, nil))
	predictor := must(fc.NewPredictor(must(trainer.Model())))
	want := predicted(must(trainer.Model()))
	equal(t, must(must(predictor.PredictDataset(dataset, nil)).Floats("forecast")), want)
	collect := func(parts func(func(*fc.Forecast, error) bool)) (values [][]float64) {
		parts(func(part *fc.Forecast, err error) bool {
			values = append(values, must(must(part, err).Floats("forecast")))
			return true
		})
		return values
	}
	equal(t, collect(predictor.PredictParts(background, dataset, nil, 1)), [][]float64{want[:3], want[3:]})
	want = must(must(predictor.HindcastDataset(dataset)).Floats("forecast"))
	equal(t, collect(predictor.HindcastParts(background, must(predictor.Dataset(sales())), 0)), [][]float64{want})

	ctx, cancel := context.WithCancel(background)
	defer cancel()
	var last error
	predictor.PredictParts(ctx, dataset, nil, 1)(func(_ *fc.Forecast, err error) bool {
		cancel()
		last = err
		return true
	})
	refused(t, last, context.Canceled, "cancelled")
}

func TestAnAppendCountsOnlyOnceItIsFinished(t *testing.T) {
	folder, file := prepared(t), filepath.Join(t.TempDir(), "more.csv")
	succeeds(t, must(fc.ParseTable([]byte("unique_id,ds,y\nc,2024-02-01,1\nc,2024-02-02,2\n"))).WriteFile(file))
	ended, cancel := context.WithCancel(background)
	cancel()
	preparer := must(fc.AppendPreparer(folder))
	defer preparer.Close()
	refused(t, failed(fc.AppendPreparer(folder)), fc.ErrBusy, "")
	succeeds(t, preparer.AddPath(background, file))
	refused(t, failed(preparer.Finish(ended)), context.Canceled, "cancelled")
	equal(t, rows(must(must(fc.OpenDataset(folder)).Status())), 2)
	equal(t, rows(must(must(preparer.Finish(background)).Status())), 3)
	refused(t, failed(fc.OpenDataset(t.TempDir())), fc.ErrNotFound, "")
}
