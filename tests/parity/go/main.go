// The Go side of check.py, which describes the arguments and the output.
package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"strconv"
	"time"

	"ferrocast"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func timeFit(ctx context.Context, data string, config ferrocast.Config, repeats int) {
	table, best := must(ferrocast.ReadTable(data, config)), math.Inf(1)
	for range repeats {
		start := time.Now()
		model := must(ferrocast.Fit(ctx, table, config))
		best = min(best, time.Since(start).Seconds())
		must(0, model.Close())
	}
	fmt.Println(best)
}

func main() {
	// A context that can end, as a real caller's would, so that watching it is part of the time.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	readConfig := func(path string) ferrocast.Config { return must(ferrocast.ParseConfig(must(os.ReadFile(path)))) }
	if os.Args[1] == "time" {
		timeFit(ctx, os.Args[2], readConfig(os.Args[3]), must(strconv.Atoi(os.Args[4])))
		return
	}
	config := readConfig(os.Args[4])
	history, future := must(ferrocast.ReadTable(os.Args[2], config)), must(ferrocast.ReadTable(os.Args[3], config))
	var model *ferrocast.Model
	if os.Args[1] == "fit" {
		model = must(ferrocast.Fit(ctx, history, config))
		must(0, model.Save(os.Args[5]))
	} else {
		model = must(ferrocast.LoadModel(os.Args[5]))
	}

	forecast := must(model.Predict(history, future))
	times, point := must(forecast.Times("ds")), must(forecast.Floats("forecast"))
	low, high := must(forecast.Floats("q0.1")), must(forecast.Floats("q0.9"))
	terms := must(forecast.Components())
	for row, key := range must(forecast.Strings("store")) {
		fmt.Printf("%s,%d,%v,%v,%v", key, times[row].Unix(), point[row], low[row], high[row])
		for _, term := range must(terms.Fields())[3:] {
			fmt.Printf(",%v", must(terms.Floats(term.Name))[row])
		}
		fmt.Println()
	}
}
