package ferrocast

// #include <ferrocast.h>
import "C"

import "unsafe"

// A Dataset is series sorted onto their calendar, ready to train on. It never changes.
type Dataset struct {
	handle *handle[*C.ferrocast_dataset]
}

// NewDataset prepares a table by the options of the data section.
func NewDataset(table *Table, options ...Config) (*Dataset, error) {
	var args arguments
	source, config := table.open().lend(&args), args.config(options)
	return receive(&args, ownDataset, func(out **C.ferrocast_dataset) failure {
		return C.ferrocast_dataset_new(source, config, out)
	})
}

// OpenDataset opens one that a [Preparer] wrote. Its rows stay on disk, and later appends do not change what it shows.
func OpenDataset(folder string) (*Dataset, error) {
	var args arguments
	path := args.text(folder)
	return receive(&args, ownDataset, func(out **C.ferrocast_dataset) failure {
		return C.ferrocast_dataset_open(path, out)
	})
}

// NewCorpus joins datasets into one on which to train Lag-Llama. They may differ in columns, frequency and length.
// Training draws from each in proportion to its weight. If weights is nil, that is its number of series.
func NewCorpus(datasets []*Dataset, weights []float64) (*Dataset, error) {
	var args arguments
	if weights != nil && len(weights) != len(datasets) {
		args.fail(newError(ErrArgument, "the corpus has %d datasets but %d weights", len(datasets), len(weights)))
	}
	handles := make([]*C.ferrocast_dataset, len(datasets))
	for i, dataset := range datasets {
		handles[i] = dataset.open().lend(&args)
	}
	shares := (*C.double)(unsafe.SliceData(weights))
	return receive(&args, ownDataset, func(out **C.ferrocast_dataset) failure {
		return C.ferrocast_dataset_corpus(unsafe.SliceData(handles), shares, C.size_t(len(handles)), out)
	})
}

// Describe says how the data was understood: column roles, frequency, series and gaps.
func (d *Dataset) Describe() (map[string]any, error) {
	var args arguments
	dataset := d.open().lend(&args)
	return receiveJSON[map[string]any](&args, func(out **C.char) failure {
		return C.ferrocast_dataset_describe(dataset, out)
	})
}

// Warnings returns the warnings about the data.
func (d *Dataset) Warnings() ([]Warning, error) {
	var args arguments
	dataset := d.open().lend(&args)
	return receiveJSON[[]Warning](&args, func(out **C.char) failure {
		return C.ferrocast_dataset_warnings(dataset, out)
	})
}

// Status has a row for each series: the series columns, rows, missing and status.
func (d *Dataset) Status() (*Table, error) {
	var args arguments
	dataset := d.open().lend(&args)
	return receive(&args, ownTable, func(out **C.ferrocast_table) failure {
		return C.ferrocast_dataset_status(dataset, out)
	})
}

// Close frees the dataset.
func (d *Dataset) Close() error {
	return d.open().close()
}

func ownDataset(pointer *C.ferrocast_dataset) *Dataset {
	return &Dataset{newShared("dataset", pointer, func(p *C.ferrocast_dataset) { C.ferrocast_dataset_free(p) })}
}

func (d *Dataset) open() *handle[*C.ferrocast_dataset] {
	if d == nil {
		return nil
	}
	return d.handle
}
