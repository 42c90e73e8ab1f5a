package app_test

import (
	"testing"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
)

func TestAModelCannotHideACommandFromItsApprover(t *testing.T) {
	d := newDiary(t)
	e, err := app.Engines(d.App, t.Context())
	d.check(err)
	const hiding = "true -----BEGIN PRIVATE" + " KEY-----;touch unseen;: -----END PRIVATE" + " KEY-----"
	for _, c := range []struct {
		verify, setup string
		want          harness.Status
	}{
		{hiding, "", harness.Failed},
		{"true", hiding, harness.Failed},
		{"DB=postgres://me:" + "x7Kq92LmZp@localhost/test go test", "", harness.PendingApproval},
	} {
		r, err := e.Runs.Submit(t.Context(), harness.Request{Task: "write", Workspace: d.dir, Harness: "scribe", Isolate: true, Verify: c.verify, Setup: c.setup}, true)
		if err != nil || r.Status != c.want {
			t.Errorf("%q, %q is %s: %s %v", c.verify, c.setup, r.Status, r.Error, err)
		}
	}
}
