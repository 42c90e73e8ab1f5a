package reins

import (
	"context"

	"github.com/reins/reins/harness"
)

// A HarnessStatus says whether a harness can take a run here, and what it can enforce.
type HarnessStatus struct {
	Name         string
	Capabilities harness.Capabilities
	Installation harness.Installation
	// Launch is what a run with no settings would use, and who would pay.
	Launch harness.Launch
	// Err is nil if it is ready, and otherwise the *fault.Error that a run would meet.
	Err error
}

// Harnesses inspects every harness, which starts each one's program.
func (c *Client) Harnesses(ctx context.Context) (all []HarnessStatus, err error) {
	reports, err := c.app.Harnesses(ctx, "")
	for _, r := range reports {
		status := HarnessStatus{Name: r.Name, Capabilities: r.Capabilities, Installation: r.Installation, Launch: r.Launch.Launch}
		if !r.Ready {
			status.Err = r.Error
		}
		all = append(all, status)
	}
	return all, err
}

// Models names the models that a harness offers. It asks the harness's service
// too, if a key or a base URL is set for it.
func (c *Client) Models(ctx context.Context, harnessName string) (names []string, err error) {
	models, err := c.app.Models(ctx, harnessName, true)
	for _, m := range models {
		names = append(names, m.Name)
	}
	return names, err
}
