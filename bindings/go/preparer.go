package ferrocast

// #include <ferrocast.h>
import "C"

import "context"

// A Preparer sorts any number of rows, in any order, into a dataset on disk. The folder's dataset changes only in
// [Preparer.Finish]. Until then or until Close, a second preparer of that folder gets ErrBusy.
type Preparer struct {
	handle *handle[*C.ferrocast_preparer]
}

// A PreparerProgress says how far a [Preparer] has come.
type PreparerProgress struct {
	Stage       string // "reading", "sorting" or "writing"
	Done, Total uint64 // Total is 0 where it is not known
}

// NewPreparer starts a dataset in a folder, by the options of the data section.
func NewPreparer(folder string, options ...Config) (*Preparer, error) {
	var args arguments
	path, config := args.text(folder), args.config(options)
	return receive(&args, ownPreparer, func(out **C.ferrocast_preparer) failure {
		return C.ferrocast_preparer_new(path, config, out)
	})
}

// AppendPreparer starts to add rows to a folder's dataset, which keeps its own data section.
func AppendPreparer(folder string, options ...Config) (*Preparer, error) {
	var args arguments
	path, config := args.text(folder), args.config(options)
	return receive(&args, ownPreparer, func(out **C.ferrocast_preparer) failure {
		return C.ferrocast_preparer_append(path, config, out)
	})
}

// AddPath takes in a file, or a folder of files.
func (p *Preparer) AddPath(ctx context.Context, path string) error {
	var args arguments
	source := args.text(path)
	return p.run(ctx, &args, func(preparer *C.ferrocast_preparer) failure {
		return C.ferrocast_preparer_add_path(preparer, source)
	})
}

// AddTable takes in a table, which may be closed afterwards.
func (p *Preparer) AddTable(ctx context.Context, table *Table) error {
	var args arguments
	source := table.open().lend(&args)
	return p.run(ctx, &args, func(preparer *C.ferrocast_preparer) failure {
		return C.ferrocast_preparer_add_table(preparer, source)
	})
}

// Finish writes the dataset, and opens it. It fails if adding did.
func (p *Preparer) Finish(ctx context.Context) (*Dataset, error) {
	var dataset *C.ferrocast_dataset
	err := p.run(ctx, new(arguments), func(preparer *C.ferrocast_preparer) failure {
		return C.ferrocast_preparer_finish(preparer, &dataset)
	})
	if err != nil {
		return nil, err
	}
	return ownDataset(dataset), nil
}

// Progress waits for no other call, so another goroutine can watch the work.
func (p *Preparer) Progress() (PreparerProgress, error) {
	preparer := p.open()
	if err := preparer.hold(); err != nil {
		return PreparerProgress{}, err
	}
	defer preparer.release()
	return receiveJSON[PreparerProgress](new(arguments), func(out **C.char) failure {
		return C.ferrocast_preparer_progress(preparer.pointer, out)
	})
}

// Close frees the preparer. Unless it has finished, the rows that it took are discarded.
func (p *Preparer) Close() error {
	return p.open().close()
}

func (p *Preparer) run(ctx context.Context, args *arguments, work func(*C.ferrocast_preparer) failure) error {
	preparer, token := p.open().lendUnless(ctx, args), args.cancelToken(ctx)
	return blame(ctx, args.call(func() failure {
		if failed := C.ferrocast_preparer_set_cancel_token(preparer, token); failed != nil {
			return failed
		}
		return work(preparer)
	}))
}

func ownPreparer(pointer *C.ferrocast_preparer) *Preparer {
	return &Preparer{newExclusive("preparer", pointer, func(p *C.ferrocast_preparer) { C.ferrocast_preparer_free(p) })}
}

func (p *Preparer) open() *handle[*C.ferrocast_preparer] {
	if p == nil {
		return nil
	}
	return p.handle
}
