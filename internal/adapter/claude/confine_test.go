package claude

import (
	"slices"
	"testing"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
)

// No list offers a tool that the permissions withhold, or that is denied whole.
func FuzzToolList(f *testing.F) {
	f.Add("read(src/**)", "Grep")
	f.Add("Bash(git *)", "mcp__notes__x")
	f.Add(" Task ", "Read(")
	f.Fuzz(func(t *testing.T, allow, deny string) {
		p := harness.Permissions{AllowTools: []string{allow}, DenyTools: []string{deny}, MCPServers: []string{"notes"}}
		set, err := chooseTools(p, false)
		if err != nil {
			if !fault.Is(err, fault.Usage) {
				t.Errorf("refused with %v", err)
			}
			return
		}
		for _, tool := range set.offered {
			if !slices.Contains(toolGroups(p, false)[0].names, tool) || slices.Contains(set.deny, tool) {
				t.Errorf("%s is offered", tool)
			}
		}
	})
}
