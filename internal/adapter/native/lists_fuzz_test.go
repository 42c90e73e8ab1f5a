package native

import (
	"testing"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/shell"
)

// A rule is refused as wrong usage, or else its denial beats its allowance.
func FuzzToolList(f *testing.F) {
	f.Add("Bash(git *)", "git status && ls")
	f.Add("bash(npm run:*)", "A=1 npm run $x >out")
	f.Add("Edit(src/**/*.{go,md})", "src/a/b.go")
	f.Add("WebFetch(domain:*.example.com)", "https://a.example.com:8080/x")
	f.Add("mcp__notes__*", "")
	tools := []tool{{kind: runs}, {kind: reads}, {kind: writes}, {kind: fetches}}
	for i, name := range []string{"Bash", "Read", "Edit", "WebFetch"} {
		tools[i].Name = name
	}
	f.Fuzz(func(t *testing.T, rule, subject string) {
		rules := []string{rule}
		l, err := parseLists(harness.Permissions{AllowTools: rules, DenyTools: rules, MCPServers: []string{"notes"}}, tools)
		if err != nil {
			if !fault.Is(err, fault.Usage) {
				t.Errorf("refused with %v", err)
			}
			return
		}
		for _, tool := range tools {
			if tool.kind == runs && len(shell.Parse(subject).Calls) == 0 {
				continue // it runs nothing
			}
			if l.offers(tool.Name) && l.check(tool, subject, "/w") == nil {
				t.Errorf("%s may take %q", tool.Name, subject)
			}
		}
	})
}
