package ferrocast

// #include <ferrocast.h>
import "C"

import "encoding/json"

// A Config holds settings by section and key, in the schema that the command line and every binding share.
//
// Each With function makes a Config of one setting. A function that takes several merges them, and the last
// wins. Everything has a default, and a nil value puts a key back to it:
//
//	ferrocast.Config{"train": {"epochs": nil}}
type Config map[string]map[string]any

// ParseConfig reads JSON such as {"model": {"horizon": 24}}. Keys and values are checked where they are used.
func ParseConfig(data []byte) (config Config, err error) {
	err = decode(data, &config, ErrConfig)
	return config, err
}

// ResolveConfig checks the options, and returns every setting: the defaults, with the options on top.
func ResolveConfig(options ...Config) (Config, error) {
	var args arguments
	changes := args.config(options)
	return receiveJSON[Config](&args, func(out **C.char) failure { return C.ferrocast_config_merge(nil, changes, out) })
}

// ConfigSchema returns the JSON Schema of a configuration, with each key's description and default.
func ConfigSchema() (string, error) {
	var args arguments
	return receive(&args, takeText, func(out **C.char) failure { return C.ferrocast_config_schema(out) })
}

func (a *arguments) config(options []Config) *C.char {
	merged := Config{}
	for _, option := range options {
		for section, keys := range option {
			if merged[section] == nil {
				merged[section] = map[string]any{}
			}
			for key, value := range keys {
				text, err := json.Marshal(value)
				if err != nil {
					a.fail(newError(ErrConfig, "%s.%s cannot be %v", section, key, value))
				}
				merged[section][key] = json.RawMessage(text)
			}
		}
	}
	text, err := json.Marshal(merged)
	a.fail(err)
	return a.text(string(text))
}

// list copies values, and keeps an empty list apart from nil, which means the default.
func list[T any](values []T) []T {
	return append([]T{}, values...)
}
