package reins

import (
	"context"
	"encoding/json"

	"github.com/reins/reins/cascade"
	"github.com/reins/reins/internal/app"
)

// Stats is the track record of a project.
type Stats struct {
	Records []TierRecord
	// SavedUSD estimates what cascades have saved, against their last tiers alone.
	SavedUSD float64
	// Report is all that `reins stats --json` prints.
	Report json.RawMessage
}

// A TierRecord is how one configuration of a harness has done at a kind of task.
type TierRecord struct {
	Kind           cascade.Kind
	Harness, Model string
	cascade.Record
}

// Stats returns the record that cascades and the harness "auto" go by.
func (c *Client) Stats(ctx context.Context) (out Stats, err error) {
	stats, err := c.app.Stats(ctx, app.StatsQuery{})
	if err != nil {
		return out, err
	}
	for _, s := range stats.Records {
		out.Records = append(out.Records, TierRecord{s.Kind, s.Harness, s.Model, s.Record})
	}
	out.SavedUSD = stats.Savings.SavedUSD
	out.Report, err = json.Marshal(stats)
	return out, err
}
