package ferrocast

// #include <ferrocast.h>
import "C"

import "encoding/json"

// A Profile says where a fit's time went.
//
// Its JSON, through encoding/json, is the file that the command line compares and that Perfetto opens as a trace.
type Profile struct {
	WallSeconds float64  `json:"wall_seconds"`
	Actions     []Timing `json:"actions"`
	Ops         []Timing `json:"ops"`
	source      string
}

// A Timing is the time of one action or op.
type Timing struct {
	Name        string  `json:"name"`
	Calls       uint64  `json:"calls"`
	Seconds     float64 `json:"seconds"`
	MeanSeconds float64 `json:"mean_seconds"`
	Share       float64 `json:"share"`  // of the wall time
	GFLOPS      float64 `json:"gflops"` // 0 for actions
}

// MarshalJSON returns the whole profile as it was recorded, which is more than its fields.
func (p Profile) MarshalJSON() ([]byte, error) {
	if p.source == "" {
		return []byte("null"), nil
	}
	return []byte(p.source), nil
}

// UnmarshalJSON reads a saved profile.
func (p *Profile) UnmarshalJSON(data []byte) error {
	type fields Profile
	p.source = string(data)
	return json.Unmarshal(data, (*fields)(p))
}

// Text returns the profile as tables for people.
func (p Profile) Text() (string, error) {
	var args arguments
	profile := args.text(p.source)
	return receive(&args, takeText, func(out **C.char) failure { return C.ferrocast_profile_text(profile, out) })
}

// A Comparison says where two profiles' time differs, and what else changed between the runs.
type Comparison struct {
	Slowdown      float64  `json:"slowdown"` // 0.25 if the later run took a quarter longer
	BeforeSeconds float64  `json:"before_seconds"`
	AfterSeconds  float64  `json:"after_seconds"`
	Actions       []Shift  `json:"actions"` // the largest difference first
	Ops           []Shift  `json:"ops"`
	Work          []Change `json:"work"`
	Settings      []Change `json:"settings"`
	Machine       []Change `json:"machine"`
	Text          string   `json:"-"` // all of it as tables for people
}

// A Shift is the time of one action or op in two runs.
type Shift struct {
	Name          string  `json:"name"`
	BeforeSeconds float64 `json:"before_seconds"`
	AfterSeconds  float64 `json:"after_seconds"`
	BeforeCalls   uint64  `json:"before_calls"`
	AfterCalls    uint64  `json:"after_calls"`
}

// A Change is a key that has another value in each of two runs.
type Change struct {
	Key    string `json:"key"`
	Before any    `json:"before"`
	After  any    `json:"after"`
}

// Compare says how a later run differs from this one.
func (p Profile) Compare(later Profile) (Comparison, error) {
	var args arguments
	before, after := args.text(p.source), args.text(later.source)
	comparison, err := receiveJSON[Comparison](&args, func(out **C.char) failure {
		return C.ferrocast_profile_compare(before, after, new(C.double), out)
	})
	if err == nil {
		comparison.Text, err = receive(&args, takeText, func(out **C.char) failure {
			return C.ferrocast_profile_compare_text(before, after, out)
		})
	}
	return comparison, err
}
