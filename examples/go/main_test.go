package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"ferrocast"
)

// history is 60 days from 2024-01-01 that swing by 1 around level.
func history(level int) string {
	text := "date,sales\n"
	for day := range 60 {
		text += fmt.Sprintf("%s,%d\n", time.Date(2024, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), level+day%3-1)
	}
	return text
}

func TestForecastsAreAnsweredDuringARetrain(t *testing.T) {
	fitting, proceed := make(chan struct{}), make(chan struct{})
	var pause, resume sync.Once
	s := &service{config: ferrocast.WithHorizon(3)}
	// Holds the second fit open, so that the forecasts below certainly fall inside it.
	s.report = func(ferrocast.Progress) error {
		if s.version == 1 {
			pause.Do(func() { close(fitting); <-proceed })
		}
		return nil
	}
	server := httptest.NewServer(s.handler())
	defer server.Close()
	defer resume.Do(func() { close(proceed) })
	client := server.Client()
	client.Timeout = time.Minute

	post := func(path, body string, status int) (result answer) {
		response, err := client.Post(server.URL+path, "text/csv", strings.NewReader(body))
		if err != nil {
			t.Error(err)
			return result
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		if response.StatusCode != status || status == http.StatusOK && json.Unmarshal(text, &result) != nil {
			t.Errorf("%s gave %d, not %d: %s", path, response.StatusCode, status, text)
		}
		return result
	}
	// The model of version n was trained on a level of 100 n.
	forecast := func() int {
		got := post("/forecast", history(100), http.StatusOK)
		if len(got.Forecast) != 3 || got.Times[0].Format(time.DateOnly) != "2024-03-01" ||
			math.Abs(got.Forecast[0]-float64(100*got.Version)) > 5 {
			t.Errorf("got %+v", got)
		}
		return got.Version
	}

	post("/forecast", history(100), http.StatusConflict)
	post("/train", "ds,y\n2024-01-01,many\n", http.StatusBadRequest)
	post("/train", history(100), http.StatusOK)
	post("/forecast", "unique_id,ds,y\nnorth,2024-01-01,5\n", http.StatusBadRequest)

	retrained := make(chan answer, 1)
	go func() { retrained <- post("/train", history(200), http.StatusOK) }()
	select {
	case <-fitting:
	case <-retrained:
		t.Fatal("the retrain ended without a report")
	}
	post("/train", history(300), http.StatusConflict)
	if version := forecast(); version != 1 {
		t.Errorf("version %d answered during the retrain", version)
	}

	var clients sync.WaitGroup
	for range 4 {
		clients.Add(1)
		go func() {
			defer clients.Done()
			for range 25 {
				forecast()
				resume.Do(func() { close(proceed) })
			}
		}()
	}
	clients.Wait()
	if (<-retrained).Version != 2 || forecast() != 2 {
		t.Error("the new model did not take over")
	}
}
