package ferrocast

// #include <ferrocast.h>
import "C"

import (
	"context"
	"errors"
	"time"
)

// A Phase is a stage of a fit.
type Phase int

// The phases, in order.
const (
	PhaseRangeTest Phase = C.FERROCAST_PHASE_RANGE_TEST // searching for a learning rate
	PhaseTraining  Phase = C.FERROCAST_PHASE_TRAINING
	PhaseDone      Phase = C.FERROCAST_PHASE_DONE
)

func (p Phase) String() string {
	return map[Phase]string{PhaseRangeTest: "range test", PhaseTraining: "training", PhaseDone: "done"}[p]
}

// Progress says how far a fit has come.
type Progress struct {
	Phase              Phase
	Step, TotalSteps   uint64
	Epoch, TotalEpochs uint64
	Loss               float64
	ValidationLoss     float64 // NaN until there has been a validation
	LearningRate       float64
	Elapsed            time.Duration
}

// A Limit bounds one call to Advance. A zero field is no limit.
type Limit struct {
	_     keyed
	Steps uint64
	Time  time.Duration // rounded up to a millisecond
}

func (l Limit) milliseconds() C.uint64_t {
	if l.Time == 0 {
		return 0
	}
	// A time that has run out must not turn into no limit.
	return C.uint64_t((max(l.Time, 1)-1)/time.Millisecond + 1)
}

// finish advances in slices, between which the report runs and other goroutines get their turn.
func finish[P comparable](
	ctx context.Context,
	work *handle[P],
	advance func(context.Context, Limit) (Progress, error),
	report func(Progress) error,
) error {
	if err := work.hold(); err != nil {
		return err
	}
	defer work.release()
	for {
		progress, err := advance(ctx, Limit{Time: 100 * time.Millisecond})
		if err == nil && report != nil {
			err = report(progress)
		}
		if err != nil || progress.Phase == PhaseDone {
			return err
		}
	}
}

// cancelToken makes a token that follows ctx until the end of the call.
func (a *arguments) cancelToken(ctx context.Context) *C.ferrocast_cancel_token {
	if ctx.Err() != nil && a.member == nil {
		a.fail(errCancelled(ctx))
	}
	if a.err != nil || ctx.Done() == nil {
		return nil
	}
	var token *C.ferrocast_cancel_token
	a.fail(takeError(C.ferrocast_cancel_token_new(&token)))
	cancelled := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(cancelled)
		C.ferrocast_error_free(C.ferrocast_cancel_token_cancel(token))
	})
	if ctx.Err() != nil {
		<-cancelled
	}
	a.after(func() {
		if !stop() {
			<-cancelled
		}
		C.ferrocast_cancel_token_free(token)
	})
	return token
}

// blame gives a cancellation the cause that ctx has.
func blame(ctx context.Context, err error) error {
	if errors.Is(err, ErrCancelled) && ctx.Err() != nil {
		return errCancelled(ctx)
	}
	return err
}

func receiveProgress(ctx context.Context, args *arguments, fill func(*C.ferrocast_progress) failure) (Progress, error) {
	out := C.ferrocast_progress{size: C.sizeof_ferrocast_progress}
	if err := args.call(func() failure { return fill(&out) }); err != nil {
		return Progress{}, blame(ctx, err)
	}
	return Progress{
		Phase:          Phase(out.phase),
		Step:           uint64(out.step),
		TotalSteps:     uint64(out.total_steps),
		Epoch:          uint64(out.epoch),
		TotalEpochs:    uint64(out.total_epochs),
		Loss:           float64(out.loss),
		ValidationLoss: float64(out.validation_loss),
		LearningRate:   float64(out.learning_rate),
		Elapsed:        time.Duration(float64(out.seconds) * float64(time.Second)),
	}, nil
}
