package ferrocast_test

import (
	"context"
	"testing"

	fc "ferrocast"
)

func newLoader(options fc.LoaderOptions, weights ...float64) *fc.Loader {
	source := must(must(fc.NewDataset(sales())).Windows(fc.WindowOptions{}.Lags(7).Horizon(3).LagFeatures(1, 7)))
	return must(fc.NewLoader(source, options, weights...))
}

// drain reads a field of up to so many batches.
func drain(epoch func(func(*fc.Batch, error) bool), field string, batches int) (all []int64, err error) {
	epoch(func(batch *fc.Batch, failure error) bool {
		if err = failure; err == nil {
			all = append(all, must(fc.Values[int64](batch, field))...)
			err = batch.Close()
		}
		batches--
		return batches != 0
	})
	return all, err
}

func TestABatchOutlivesItsLoader(t *testing.T) {
	loader := newLoader(fc.LoaderOptions{}.Sampler(fc.SamplerLast))
	var kept *fc.Batch
	loader.Epoch(background)(func(batch *fc.Batch, err error) bool {
		kept = must(batch, err)
		refused(t, loader.Close(), fc.ErrBusy, "loader")
		return true
	})
	succeeds(t, loader.Close())
	equal(t, must(kept.Shape("past_lag_features")), []int{2, 7, 2})
	y := must(sales().Floats("y"))
	var want []float32
	for _, row := range []int{234, 236, 238, 235, 237, 239} {
		want = append(want, float32(y[row]))
	}
	equal(t, must(fc.Values[float32](kept, "future_target")), want)
	refused(t, failed(fc.Values[float64](kept, "future_target")), fc.ErrArgument, "does not hold float64")
	refused(t, failed(kept.Shape("y")), fc.ErrArgument, "the fields are past_target")
	succeeds(t, kept.Close())
	refused(t, failed(kept.Shape("series")), fc.ErrClosed, "batch")
	refused(t, failed(drain(loader.Epoch(background), "series", -1)), fc.ErrClosed, "loader")
}

func TestAnEpochResumesWhereItWasLeft(t *testing.T) {
	first, second := newLoader(nil), newLoader(nil)
	succeeds(t, first.SetEpoch(3))
	begun := must(drain(first.Epoch(background), "origin", 2))
	succeeds(t, second.Restore(must(first.Position())))
	rest := must(drain(second.Epoch(background), "origin", -1))
	succeeds(t, first.SetEpoch(3))
	equal(t, append(begun, rest...), must(drain(first.Epoch(background), "origin", -1)))
	equal(t, len(begun)+len(rest), 222)
}

func TestTheHostChoosesAndCancels(t *testing.T) {
	loader := newLoader(fc.LoaderOptions{}.Sampler(fc.SamplerWeighted).BatchSize(3), 0, 1)
	equal(t, must(drain(loader.Epoch(background), "series", 1)), []int64{1, 1, 1})
	equal(t, must(drain(loader.Take(background, []int64{2, 0}, []int64{111}), "origin", -1)), []int64{9, 7, 7})
	refused(t, failed(drain(loader.Take(background, []int64{222}), "origin", -1)), fc.ErrArgument, "no item 222")
	ctx, cancel := context.WithCancel(background)
	cancel()
	refused(t, failed(drain(loader.Epoch(ctx), "series", -1)), context.Canceled, "cancelled")
}
