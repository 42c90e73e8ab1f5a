package cli

import (
	"strings"
	"testing"

	"github.com/reins/reins/fault"
)

// A stage edits only if its last word says so.
func FuzzStage(f *testing.F) {
	for _, value := range []string{"plan:codex", "fix : claude-code : EDIT", "a:edit", "a:b:edit:c", "::"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		stage, err := parseStage(value)
		if err != nil {
			if !fault.Is(err, fault.Usage) {
				t.Errorf("refused with %v", err)
			}
			return
		}
		parts := strings.Split(value, ":")
		if stage.Name == "" || stage.Harness == "" || stage.Write != (len(parts) > 2 && strings.EqualFold(strings.TrimSpace(parts[len(parts)-1]), "edit")) {
			t.Errorf("read as %+v", stage)
		}
	})
}
