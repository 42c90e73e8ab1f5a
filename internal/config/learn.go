package config

import "time"

// Learn says how memories are extracted from runs and conversations.
type Learn struct {
	Extract  string        `toml:"extract" default:"on" oneof:"on off" help:"Whether runs and conversations give rise to proposals."`
	Model    string        `toml:"model" help:"A model that also reads conversations; with no model and no harness, none is called."`
	BaseURL  string        `toml:"base_url" help:"That model's endpoint; empty means its provider's."`
	Harness  string        `toml:"harness" help:"A harness to ask in place of an endpoint."`
	Curate   string        `toml:"curate" default:"off" oneof:"on off" help:"Whether the model thins out each pack for a run or a hook."`
	DailyUSD float64       `toml:"daily_usd" default:"1" help:"Dollars at list prices that the model may cost in a day; 0 is no limit."`
	Timeout  time.Duration `toml:"timeout" default:"2m" help:"How long one request to it may take."`
}
