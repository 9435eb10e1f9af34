package ferrocast

// #include <ferrocast.h>
import "C"

import (
	"context"
	"encoding/json"
	"math"
)

// A Trainer is a fit in progress. It works only inside [Trainer.Fit] and [Trainer.Advance], and how the work is cut up
// does not change the result.
type Trainer struct {
	handle *handle[*C.ferrocast_trainer]
}

// Fit trains a model on a table. For warnings, progress or a fit that can carry on, use a [Trainer].
func Fit(ctx context.Context, table *Table, options ...Config) (*Model, error) {
	dataset, err := NewDataset(table, options...)
	if err != nil {
		return nil, err
	}
	defer dataset.Close()
	trainer, err := NewTrainer(dataset, options...)
	if err != nil {
		return nil, err
	}
	defer trainer.Close()
	if err := trainer.Fit(ctx, nil); err != nil {
		return nil, err
	}
	return trainer.Model()
}

// NewTrainer starts a fit.
func NewTrainer(dataset *Dataset, options ...Config) (*Trainer, error) {
	var args arguments
	data, config := dataset.open().lend(&args), args.config(options)
	return receive(&args, dataset.ownTrainer, func(out **C.ferrocast_trainer) failure {
		return C.ferrocast_trainer_new(data, config, out)
	})
}

// WarmTrainer starts a fit from a model's weights and settings, with changes on top.
// Make the dataset with [Model.Config] too.
func WarmTrainer(dataset *Dataset, model *Model, changes ...Config) (*Trainer, error) {
	var args arguments
	data, start, config := dataset.open().lend(&args), model.open().lend(&args), args.config(changes)
	return receive(&args, dataset.ownTrainer, func(out **C.ferrocast_trainer) failure {
		return C.ferrocast_trainer_warm(data, config, start, out)
	})
}

// ResumeTrainer carries on exactly from a checkpoint, which must come from the same data and options.
func ResumeTrainer(dataset *Dataset, checkpoint string, options ...Config) (*Trainer, error) {
	var args arguments
	data, file, config := dataset.open().lend(&args), args.text(checkpoint), args.config(options)
	return receive(&args, dataset.ownTrainer, func(out **C.ferrocast_trainer) failure {
		return C.ferrocast_trainer_resume(data, config, file, out)
	})
}

// SetValidation has every window of a table scored after each epoch, in place of held-out steps.
// Call it before any training.
func (t *Trainer) SetValidation(table *Table) error {
	var args arguments
	trainer, rows := t.open().lend(&args), table.open().lend(&args)
	return args.call(func() failure { return C.ferrocast_trainer_set_validation(trainer, rows) })
}

// Fit trains to the end. If report is not nil, it is called on this goroutine ten times a second and once at the end,
// and may use the trainer. The end of ctx, or an error or panic in report, stops the fit and reaches the caller.
// The trainer can then carry on. Other goroutines' calls on the trainer get their turn ten times a second.
func (t *Trainer) Fit(ctx context.Context, report func(Progress) error) error {
	return finish(ctx, t.open(), t.Advance, t.stoppingGroup(report))
}

// Advance trains until the fit is done, the limit is reached or ctx ends.
func (t *Trainer) Advance(ctx context.Context, limit Limit) (Progress, error) {
	var args arguments
	trainer, token := t.open().lendUnless(ctx, &args), args.cancelToken(ctx)
	return receiveProgress(ctx, &args, func(out *C.ferrocast_progress) failure {
		if failed := C.ferrocast_trainer_set_cancel_token(trainer, token); failed != nil {
			return failed
		}
		return C.ferrocast_trainer_advance(trainer, C.uint64_t(limit.Steps), limit.milliseconds(), out)
	})
}

// Progress says how far the fit has come.
func (t *Trainer) Progress() (Progress, error) {
	var args arguments
	trainer := t.open().lend(&args)
	return receiveProgress(context.Background(), &args, func(out *C.ferrocast_progress) failure {
		return C.ferrocast_trainer_progress(trainer, out)
	})
}

// SaveCheckpoint writes all that [ResumeTrainer] needs. A failure leaves an older file whole.
func (t *Trainer) SaveCheckpoint(path string) error {
	var args arguments
	trainer, file := t.open().lend(&args), args.text(path)
	return args.call(func() failure { return C.ferrocast_trainer_save_checkpoint(trainer, file) })
}

// Model copies the model as it stands, at any point in the fit. After [ErrDiverged] it has the last good weights.
func (t *Trainer) Model() (*Model, error) {
	var args arguments
	trainer := t.open().lend(&args)
	return receive(&args, ownModel, func(out **C.ferrocast_model) failure {
		return C.ferrocast_trainer_model(trainer, out)
	})
}

// Warnings returns the warnings so far, the dataset's included.
func (t *Trainer) Warnings() ([]Warning, error) {
	var args arguments
	trainer := t.open().lend(&args)
	return receiveJSON[[]Warning](&args, func(out **C.char) failure {
		return C.ferrocast_trainer_warnings(trainer, out)
	})
}

// Status has a row for each series, which says how the fit treats it.
func (t *Trainer) Status() (*Table, error) {
	var args arguments
	trainer := t.open().lend(&args)
	return receive(&args, ownTable, func(out **C.ferrocast_table) failure {
		return C.ferrocast_trainer_status(trainer, out)
	})
}

// History is the loss curve: epoch, step, seconds, learning_rate, loss, penalty, validation_loss, and the errors.
func (t *Trainer) History() (*Table, error) {
	var args arguments
	trainer := t.open().lend(&args)
	return receive(&args, ownTable, func(out **C.ferrocast_table) failure {
		return C.ferrocast_trainer_history(trainer, out)
	})
}

// RangeTest is the range test's curve: learning_rate, loss and smoothed. It has no rows if the rate was given.
func (t *Trainer) RangeTest() (*Table, error) {
	var args arguments
	trainer := t.open().lend(&args)
	return receive(&args, ownTable, func(out **C.ferrocast_table) failure {
		return C.ferrocast_trainer_range_test(trainer, out)
	})
}

// Summary describes the fit so far.
func (t *Trainer) Summary() (Summary, error) {
	var args arguments
	trainer := t.open().lend(&args)
	return receiveJSON[Summary](&args, func(out **C.char) failure { return C.ferrocast_trainer_summary(trainer, out) })
}

// Profile says where the time went.
func (t *Trainer) Profile() (Profile, error) {
	var args arguments
	trainer := t.open().lend(&args)
	return receiveJSON[Profile](&args, func(out **C.char) failure { return C.ferrocast_trainer_profile(trainer, out) })
}

// Close frees the trainer.
func (t *Trainer) Close() error {
	return t.open().close()
}

func (d *Dataset) ownTrainer(pointer *C.ferrocast_trainer) *Trainer {
	trainer := newExclusive("trainer", pointer, func(p *C.ferrocast_trainer) { C.ferrocast_trainer_free(p) })
	trainer.member = d.handle.member
	return &Trainer{trainer}
}

func (t *Trainer) open() *handle[*C.ferrocast_trainer] {
	if t == nil {
		return nil
	}
	return t.handle
}

// A Summary describes a fit. A figure that is not known yet is NaN.
type Summary struct {
	Solver         string  `json:"solver"`
	Parameters     int     `json:"parameters"`
	Series         int     `json:"series"`
	Windows        int     `json:"windows"`
	BatchSize      int     `json:"batch_size"`
	Steps          uint64  `json:"steps"`
	Epochs         uint64  `json:"epochs"`
	BestEpoch      uint64  `json:"best_epoch"` // 0 without early stopping
	LearningRate   float64 `json:"learning_rate"`
	Loss           float64 `json:"loss"`
	ValidationLoss float64 `json:"validation_loss"`
	FitSeconds     float64 `json:"fit_seconds"`
	Device         string  `json:"device"`
	DeviceReason   string  `json:"device_reason"` // empty in a model's description

	// Fleet counts the series that have each status, if each has a model of its own.
	Fleet map[string]int `json:"fleet"`
}

// UnmarshalJSON reads null as NaN.
func (s *Summary) UnmarshalJSON(data []byte) error {
	type fields Summary
	*s = Summary{LearningRate: math.NaN(), Loss: math.NaN(), ValidationLoss: math.NaN()}
	return json.Unmarshal(data, (*fields)(s))
}
