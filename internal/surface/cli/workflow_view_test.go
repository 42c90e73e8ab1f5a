package cli

import (
	"strings"
	"testing"

	"github.com/reins/reins/harness"
)

func TestLiveRowsLineUpAndLeaveRoomForTheStep(t *testing.T) {
	var out strings.Builder
	v := &workflowView{}
	v.out, v.size = &out, func() (int, int) { return 80, 24 }
	for _, step := range []string{"claude-code:claude-sonnet-4-5-20250929", "codex"} {
		v.observe(step, harness.Event{Type: harness.EventCommand, Text: "go test ./..."}, harness.Result{})
	}
	v.draw(nil)
	var columns []int
	for line := range strings.Lines(out.String()) {
		_, row, found := strings.Cut(line, "\x1b[?7l")
		if !found {
			row = line
		}
		if before, _, found := strings.Cut(row, "runs go test ./..."); found {
			columns = append(columns, len([]rune(before)))
		}
	}
	if len(columns) != 2 || columns[0] != columns[1] {
		t.Errorf("the commands start in columns %v of:\n%q", columns, &out)
	}
}
