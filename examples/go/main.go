// An HTTP service that keeps answering forecasts while it retrains.
//
//	go run . -horizon 8
//	curl --data-binary @../data/co2.csv localhost:8080/train
//	curl --data-binary @../data/co2.csv localhost:8080/forecast
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"sync"
	"time"

	"ferrocast"
)

type service struct {
	config ferrocast.Config
	report func(ferrocast.Progress) error

	training sync.Mutex   // one fit at a time
	swap     sync.RWMutex // forecasts share it; a new model takes it only to step in
	model    *ferrocast.Model
	version  int
}

type answer struct {
	Version  int                 `json:"version"`
	Times    []time.Time         `json:"times,omitempty"`
	Forecast []float64           `json:"forecast,omitempty"`
	Warnings []ferrocast.Warning `json:"warnings,omitempty"`
}

var (
	errUntrained = errors.New("there is no model yet; POST a history to /train")
	errTraining  = errors.New("a fit is running already")
)

// train fits a new model. If the client hangs up, the fit stops and the old model stays.
func (s *service) train(ctx context.Context, history *ferrocast.Table) (answer, error) {
	if !s.training.TryLock() {
		return answer{}, errTraining
	}
	defer s.training.Unlock()
	dataset, err := ferrocast.NewDataset(history, s.config)
	if err != nil {
		return answer{}, err
	}
	defer dataset.Close()
	trainer, err := ferrocast.NewTrainer(dataset, s.config)
	if err != nil {
		return answer{}, err
	}
	defer trainer.Close()
	if err := trainer.Fit(ctx, s.report); err != nil {
		return answer{}, err
	}
	model, err := trainer.Model()
	if err != nil {
		return answer{}, err
	}
	warnings, err := trainer.Warnings()

	s.swap.Lock()
	defer s.swap.Unlock()
	if s.model != nil {
		defer s.model.Close()
	}
	s.model, s.version = model, s.version+1
	return answer{Version: s.version, Warnings: warnings}, err
}

// forecast continues one series with no key, so the result has two columns: times and values.
func (s *service) forecast(_ context.Context, history *ferrocast.Table) (answer, error) {
	s.swap.RLock()
	defer s.swap.RUnlock()
	if s.model == nil {
		return answer{}, errUntrained
	}
	forecast, err := s.model.Predict(history, nil)
	if err != nil {
		return answer{}, err
	}
	defer forecast.Close()
	fields, err := forecast.Fields()
	if err != nil {
		return answer{}, err
	}
	if len(fields) > 2 {
		return answer{}, fmt.Errorf("%w: send one series, without the key %q", ferrocast.ErrData, fields[0].Name)
	}
	times, timesErr := forecast.Times(fields[0].Name)
	values, valuesErr := forecast.Floats("forecast")
	warnings, err := forecast.Warnings()
	return answer{s.version, times, values, warnings}, errors.Join(timesErr, valuesErr, err)
}

// route serves work a table, read from a body of CSV, Parquet or Arrow.
func (s *service) route(work func(context.Context, *ferrocast.Table) (answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 64<<20))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		var result answer
		history, err := ferrocast.ParseTable(body, s.config)
		if err == nil {
			defer history.Close()
			result, err = work(r.Context(), history)
		}
		switch {
		case err == nil:
			w.Header().Set("Content-Type", "application/json")
			json.NewEncoder(w).Encode(result)
		case errors.Is(err, errUntrained), errors.Is(err, errTraining):
			http.Error(w, err.Error(), http.StatusConflict)
		case errors.Is(err, ferrocast.ErrData), errors.Is(err, ferrocast.ErrLimit):
			http.Error(w, err.Error(), http.StatusBadRequest)
		default:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}
}

func (s *service) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /train", s.route(s.train))
	mux.Handle("POST /forecast", s.route(s.forecast))
	return mux
}

func main() {
	address := flag.String("listen", "localhost:8080", "the address to serve on")
	horizon := flag.Int("horizon", 8, "the steps ahead to forecast")
	flag.Parse()
	s := &service{config: ferrocast.WithHorizon(*horizon), report: func(p ferrocast.Progress) error {
		log.Printf("%v: step %d of %d, loss %.5f", p.Phase, p.Step, p.TotalSteps, p.Loss)
		return nil
	}}
	server := http.Server{Addr: *address, Handler: s.handler(), ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}
