package oldlibrary

import (
	"errors"
	"strings"
	"testing"

	"ferrocast"
)

func TestAnOlderLibraryIsRefused(t *testing.T) {
	_, err := ferrocast.NewTable(ferrocast.FloatColumn("y", []float64{1}))
	if !errors.Is(err, ferrocast.ErrVersion) || !strings.Contains(err.Error(), "ABI version 0") {
		t.Fatal(err)
	}
}
