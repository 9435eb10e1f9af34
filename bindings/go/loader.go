package ferrocast

// #include <ferrocast.h>
import "C"

import (
	"context"
	"unsafe"
)

// A Loader gives batches for your own model, which threads gather ahead.
type Loader struct {
	handle *handle[*C.ferrocast_loader]
}

// NewLoader batches a source. The weights, for [SamplerWeighted], are one for each item or for each series.
func NewLoader(source *Source, options LoaderOptions, weights ...float64) (*Loader, error) {
	var args arguments
	items, text := source.open().lend(&args), args.options(options)
	return receive(&args, ownLoader, func(out **C.ferrocast_loader) failure {
		return C.ferrocast_loader_new(items, text, (*C.double)(unsafe.SliceData(weights)), C.size_t(len(weights)), out)
	})
}

// Describe returns the number of items and of batches in an epoch, the fields, the options, and what the source adds.
func (l *Loader) Describe() (map[string]any, error) {
	var args arguments
	loader := l.open().lend(&args)
	return receiveJSON[map[string]any](&args, func(out **C.char) failure {
		return C.ferrocast_loader_describe(loader, out)
	})
}

// Epoch returns an iter.Seq2 over the next epoch, or over the rest of the one whose position was restored:
//
//	for batch, err := range loader.Epoch(ctx) {
//
// It ends after an error. Close each batch, so that its memory is used again.
func (l *Loader) Epoch(ctx context.Context) func(yield func(*Batch, error) bool) {
	return func(yield func(*Batch, error) bool) {
		l.run(ctx, yield, func(loader *C.ferrocast_loader, out **C.ferrocast_epoch) failure {
			return C.ferrocast_loader_begin(loader, out)
		})
	}
}

// Take is [Loader.Epoch] over batches of your own choice, each a list of item numbers.
func (l *Loader) Take(ctx context.Context, batches ...[]int64) func(yield func(*Batch, error) bool) {
	return func(yield func(*Batch, error) bool) {
		l.run(ctx, yield, func(loader *C.ferrocast_loader, out **C.ferrocast_epoch) failure {
			failed := C.ferrocast_loader_begin_chosen(loader, out)
			for at := 0; at < len(batches) && failed == nil; at++ {
				items := batches[at]
				failed = C.ferrocast_epoch_submit(*out, (*C.int64_t)(unsafe.SliceData(items)), C.size_t(len(items)), nil)
			}
			return failed
		})
	}
}

// SetEpoch sets the number of the next epoch. Without it, epochs count up from 0.
func (l *Loader) SetEpoch(epoch uint64) error {
	var args arguments
	loader := l.open().lend(&args)
	return args.call(func() failure { return C.ferrocast_loader_set_epoch(loader, C.uint64_t(epoch)) })
}

// Position returns the position after the last batch that the newest epoch gave, as JSON.
func (l *Loader) Position() (string, error) {
	var args arguments
	loader := l.open().lend(&args)
	return receive(&args, takeText, func(out **C.char) failure { return C.ferrocast_loader_position(loader, out) })
}

// Restore makes the next epoch begin at a position, which must be for the same data and options.
func (l *Loader) Restore(position string) error {
	var args arguments
	loader, text := l.open().lend(&args), args.text(position)
	return args.call(func() failure { return C.ferrocast_loader_restore(loader, text) })
}

// Close stops the loader's threads and frees it. Its batches stay valid.
func (l *Loader) Close() error {
	return l.open().close()
}

// run holds the loader open for a whole epoch.
func (l *Loader) run(
	ctx context.Context, yield func(*Batch, error) bool, begin func(*C.ferrocast_loader, **C.ferrocast_epoch) failure,
) {
	if err := l.open().hold(); err != nil {
		yield(nil, err)
		return
	}
	defer l.handle.release()
	var epoch *C.ferrocast_epoch
	err := takeError(begin(l.handle.pointer, &epoch))
	defer C.ferrocast_epoch_free(epoch)
	for err == nil {
		var batch *Batch
		if batch, err = nextBatch(ctx, epoch); err == nil && (batch == nil || !yield(batch, nil)) {
			return
		}
	}
	yield(nil, err)
}

// nextBatch waits in slices, between which it looks at ctx. At the end of the epoch it returns nil.
func nextBatch(ctx context.Context, epoch *C.ferrocast_epoch) (*Batch, error) {
	const sliceMilliseconds = 20
	for ctx.Err() == nil {
		var batch *C.ferrocast_batch
		if err := takeError(C.ferrocast_epoch_next(epoch, sliceMilliseconds, &batch)); err != nil || batch != nil {
			return ownBatch(batch), err
		}
		var remaining C.uint64_t
		if err := takeError(C.ferrocast_epoch_remaining(epoch, &remaining)); err != nil || remaining == 0 {
			return nil, err
		}
	}
	return nil, errCancelled(ctx)
}

func ownLoader(pointer *C.ferrocast_loader) *Loader {
	return &Loader{newShared("loader", pointer, func(p *C.ferrocast_loader) { C.ferrocast_loader_free(p) })}
}

func (l *Loader) open() *handle[*C.ferrocast_loader] {
	if l == nil {
		return nil
	}
	return l.handle
}
