package ferrocast

import (
	"context"
	"runtime"
	"sync"
)

// A handle owns a C pointer, and makes sure that it is freed once and never during a call.
type handle[P comparable] struct {
	name    string
	free    func(P)
	users   sync.RWMutex // Close never waits for it, so a callback may take it again inside a call
	pointer P
	turn    chan struct{} // full while a call runs; nil if the C handle serves many threads at once
	member  *member       // of the group that a dataset or trainer is in, if any
}

func newShared[P comparable](name string, pointer P, free func(P)) *handle[P] {
	h := &handle[P]{name: name, pointer: pointer, free: free}
	runtime.SetFinalizer(h, (*handle[P]).close)
	return h
}

func newExclusive[P comparable](name string, pointer P, free func(P)) *handle[P] {
	h := newShared(name, pointer, free)
	h.turn = make(chan struct{}, 1)
	return h
}

func errUnmade() error {
	return newError(ErrArgument, "a nil or zero value was used where one made by this package is needed")
}

// hold keeps the handle open until release.
func (h *handle[P]) hold() error {
	if h == nil {
		return errUnmade()
	}
	h.users.RLock()
	if h.closed() {
		h.users.RUnlock()
		return newError(ErrClosed, "the %s is closed", h.name)
	}
	return nil
}

func (h *handle[P]) release() {
	h.users.RUnlock()
}

func (h *handle[P]) closed() bool {
	var none P
	return h.pointer == none
}

func (h *handle[P]) group() *member {
	if h == nil {
		return nil
	}
	return h.member
}

// lend gives the pointer for the call that args is gathered for.
func (h *handle[P]) lend(args *arguments) P {
	return h.lendUnless(context.Background(), args)
}

// lendUnless is lend, but gives up waiting for its turn when ctx ends.
func (h *handle[P]) lendUnless(ctx context.Context, args *arguments) (pointer P) {
	if err := h.hold(); err != nil {
		args.fail(err)
		return pointer
	}
	args.after(h.release)
	if h.member != nil {
		// The other ranks hear of a cancellation only through the call.
		args.member, ctx = h.member, context.Background()
	}
	if h.turn != nil {
		select {
		case h.turn <- struct{}{}:
			args.after(func() { <-h.turn })
		case <-ctx.Done():
			args.fail(errCancelled(ctx))
		}
	}
	return h.pointer
}

func (h *handle[P]) close() error {
	if h == nil {
		return errUnmade()
	}
	if !h.users.TryLock() {
		if err := h.hold(); err != nil {
			return err
		}
		h.release()
		return newError(ErrBusy, "the %s cannot be closed while a call is using it; wait for the call to return", h.name)
	}
	defer h.users.Unlock()
	if h.closed() {
		return newError(ErrClosed, "the %s is already closed", h.name)
	}
	var none P
	h.free(h.pointer)
	h.pointer = none
	runtime.SetFinalizer(h, nil)
	return nil
}

func errCancelled(ctx context.Context) error {
	cause := context.Cause(ctx)
	return &Error{Code: ErrCancelled, Message: "cancelled: " + cause.Error(), causes: []error{ctx.Err(), cause}}
}
