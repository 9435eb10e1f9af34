package ferrocast

// #include <ferrocast.h>
import "C"

import (
	"encoding/json"
	"maps"
)

// A Source is numbered items, such as windows, for loaders to put into batches. It never changes.
type Source struct {
	handle *handle[*C.ferrocast_source]
}

// Windows returns the windows of the dataset, as in dataset.Windows(WindowOptions{}.Lags(96).Horizon(24)).
func (d *Dataset) Windows(options WindowOptions) (*Source, error) {
	var args arguments
	dataset, text := d.open().lend(&args), args.options(options)
	return receive(&args, ownSource, func(out **C.ferrocast_source) failure {
		return C.ferrocast_source_from_dataset(dataset, text, out)
	})
}

// Close frees the source.
func (s *Source) Close() error {
	return s.open().close()
}

func ownSource(pointer *C.ferrocast_source) *Source {
	return &Source{newShared("source", pointer, func(p *C.ferrocast_source) { C.ferrocast_source_free(p) })}
}

func (s *Source) open() *handle[*C.ferrocast_source] {
	if s == nil {
		return nil
	}
	return s.handle
}

func (a *arguments) options(options map[string]any) *C.char {
	text, err := json.Marshal(options)
	if err != nil {
		a.fail(newError(ErrConfig, "the options cannot be written as JSON: %v", err))
	}
	return a.text(string(text))
}

func with[M ~map[string]any](options M, key string, value any) M {
	changed := M{}
	maps.Copy(changed, options)
	changed[key] = value
	return changed
}
