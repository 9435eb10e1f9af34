package ferrocast

// #include <ferrocast.h>
import "C"

import "context"

// PredictDataset is like [Predictor.Predict], from a dataset that has the model's calendar and columns.
func (p *Predictor) PredictDataset(history *Dataset, future *Table) (*Forecast, error) {
	var args arguments
	predictor, past, ahead := p.open().lend(&args), history.open().lend(&args), args.optional(future)
	return receive(&args, ownForecast, func(out **C.ferrocast_forecast) failure {
		return C.ferrocast_predictor_predict_dataset(predictor, past, ahead, out)
	})
}

// HindcastDataset is like [Predictor.Hindcast], from such a dataset.
func (p *Predictor) HindcastDataset(history *Dataset) (*Forecast, error) {
	var args arguments
	predictor, past := p.open().lend(&args), history.open().lend(&args)
	return receive(&args, ownForecast, func(out **C.ferrocast_forecast) failure {
		return C.ferrocast_predictor_hindcast_dataset(predictor, past, out)
	})
}

// Dataset reads a table as [Predictor.Predict] does, to forecast it in parts.
func (p *Predictor) Dataset(history *Table) (*Dataset, error) {
	var args arguments
	predictor, past := p.open().lend(&args), history.open().lend(&args)
	return receive(&args, ownDataset, func(out **C.ferrocast_dataset) failure {
		return C.ferrocast_predictor_dataset(predictor, past, out)
	})
}

// PredictParts returns an iter.Seq2 over the forecast of [Predictor.PredictDataset], a few whole series at a time:
//
//	for part, err := range predictor.PredictParts(ctx, history, nil, 0) {
//
// A part has at most so many rows, or 65,536 for 0, unless one series has more. Close each. The warnings about the
// history come with the first, and the rest with the last. It ends after an error, and checks ctx before each part.
func (p *Predictor) PredictParts(
	ctx context.Context, history *Dataset, future *Table, rows uint,
) func(yield func(*Forecast, error) bool) {
	return func(yield func(*Forecast, error) bool) {
		var args arguments
		predictor, past, ahead := p.open().lendUnless(ctx, &args), history.open().lend(&args), args.optional(future)
		eachPart(ctx, &args, yield, func(out **C.ferrocast_parts) failure {
			return C.ferrocast_predictor_predict_parts(predictor, past, ahead, C.size_t(rows), out)
		})
	}
}

// HindcastParts does the same for [Predictor.HindcastDataset].
func (p *Predictor) HindcastParts(
	ctx context.Context, history *Dataset, rows uint,
) func(yield func(*Forecast, error) bool) {
	return func(yield func(*Forecast, error) bool) {
		var args arguments
		predictor, past := p.open().lendUnless(ctx, &args), history.open().lend(&args)
		eachPart(ctx, &args, yield, func(out **C.ferrocast_parts) failure {
			return C.ferrocast_predictor_hindcast_parts(predictor, past, C.size_t(rows), out)
		})
	}
}

func eachPart(
	ctx context.Context, args *arguments, yield func(*Forecast, error) bool, begin func(**C.ferrocast_parts) failure,
) {
	var parts *C.ferrocast_parts
	err := args.call(func() failure { return begin(&parts) })
	defer C.ferrocast_parts_free(parts)
	for err == nil {
		var part *C.ferrocast_forecast
		if ctx.Err() != nil {
			err = errCancelled(ctx)
		} else if err = takeError(C.ferrocast_parts_next(parts, &part)); err == nil {
			if part == nil || !yield(ownForecast(part), nil) {
				return
			}
		}
	}
	yield(nil, err)
}
