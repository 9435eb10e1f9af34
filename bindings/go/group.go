package ferrocast

/*
#include <ferrocast.h>

int32_t ferrocastAllReduce(float *values, size_t count, uintptr_t member);
void ferrocastRelease(uintptr_t member);

// A cgo.Handle is a small integer, which Go must never see as a pointer.
static inline int32_t all_reduce(float *values, size_t count, void *member) {
	return ferrocastAllReduce(values, count, (uintptr_t)member);
}

static inline void release(void *member) { ferrocastRelease((uintptr_t)member); }

static inline ferrocast_error *in_group(const ferrocast_dataset *dataset, size_t rank, size_t world_size,
		uintptr_t member, ferrocast_dataset **out) {
	return ferrocast_dataset_in_group(dataset, rank, world_size, all_reduce, release, (void *)member, out);
}
*/
import "C"

import (
	"context"
	"errors"
	"runtime/cgo"
	"sync/atomic"
	"unsafe"
)

// A Group is this process's place among those that train one model together.
type Group struct {
	_               keyed
	Rank, WorldSize int
	// AllReduce replaces each value with its sum over all ranks, and must not keep the slice. It runs on the goroutine
	// that called this package. Its error comes back wrapped in an [ErrGroup], and its panic reaches the caller.
	AllReduce func(values []float32) error
}

// InGroup makes the dataset one rank's: either whole series of its own, or the same dataset as all others have.
// Every rank must call it, and then in the same order start a [Trainer] on the result, set its validation and
// advance it. When one rank's context ends or its report stops the fit, the others get [ErrCancelled].
func (d *Dataset) InGroup(group Group) (*Dataset, error) {
	var args arguments
	dataset, joining := d.open().lend(&args), &member{allReduce: group.AllReduce}
	if group.AllReduce == nil || group.Rank < 0 || group.WorldSize < 0 {
		args.fail(newError(ErrArgument, "a group needs an AllReduce, and a Rank and WorldSize that are not negative"))
	}
	args.member = joining
	joined, err := receive(&args, ownDataset, func(out **C.ferrocast_dataset) failure {
		rank, size := C.size_t(group.Rank), C.size_t(group.WorldSize)
		return C.in_group(dataset, rank, size, C.uintptr_t(cgo.NewHandle(joining)), out)
	})
	if err == nil {
		joined.handle.member = joining
	}
	return joined, err
}

// A member carries what went wrong in an all-reduce past the library, to the call that it interrupted.
type member struct {
	allReduce func([]float32) error
	fault     atomic.Pointer[fault]
}

type fault struct {
	err      error
	panicked any
}

//export ferrocastAllReduce
func ferrocastAllReduce(values *C.float, count C.size_t, id C.uintptr_t) (status C.int32_t) {
	m := cgo.Handle(id).Value().(*member)
	var err error
	defer func() {
		if panicked := recover(); panicked != nil || err != nil {
			m.fault.Store(&fault{err, panicked})
			status = 1
		}
	}()
	err = m.allReduce(unsafe.Slice((*float32)(unsafe.Pointer(values)), count))
	return 0
}

//export ferrocastRelease
func ferrocastRelease(id C.uintptr_t) {
	cgo.Handle(id).Delete()
}

// explain gives the all-reduce's own error or panic in place of the library's account of it.
func (m *member) explain(err error) error {
	if m == nil || !errors.Is(err, ErrGroup) {
		return err
	}
	cause := m.fault.Swap(nil)
	if cause == nil {
		return err
	}
	if cause.panicked != nil {
		panic(cause.panicked)
	}
	return &Error{Code: ErrGroup, Message: "the all-reduce failed: " + cause.err.Error(), causes: []error{cause.err}}
}

// stoppingGroup makes an error or panic in one rank's report cancel the others, which would go on waiting for it.
func (t *Trainer) stoppingGroup(report func(Progress) error) func(Progress) error {
	if report == nil || t.open().group() == nil {
		return report
	}
	return func(progress Progress) error {
		stopped := true
		defer func() {
			if stopped {
				ended, cancel := context.WithCancel(context.Background())
				cancel()
				// The caller is to hear of the report's fault, not of this cancellation.
				_, _ = t.Advance(ended, Limit{Steps: 1})
			}
		}()
		err := report(progress)
		stopped = err != nil
		return err
	}
}
