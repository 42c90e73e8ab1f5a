package cli

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/reins/reins/internal/engine/agent"
	"github.com/reins/reins/internal/govern/access"
)

func TestGrantsAndAuditFitTheScreen(t *testing.T) {
	var out strings.Builder
	long := strings.Repeat("long", 20)
	listGrants(&out, agent.Grant{ID: "eddeljzxbx3kyq4t", Status: "active", Agent: long, Network: "restricted", Approver: long, Checkout: long})
	listAudit(&out, screenWidth, []access.Entry{{Actor: long, Action: long, Target: long, Outcome: long, Via: long}})
	for line := range strings.SplitSeq(out.String(), "\n") {
		if utf8.RuneCountInString(line) > screenWidth {
			t.Errorf("too wide: %s", line)
		}
	}
}
