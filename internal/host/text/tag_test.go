package text_test

import (
	"testing"

	"github.com/reins/reins/internal/host/text"
)

func TestWithinLeavesNoEndOfItsTag(t *testing.T) {
	for s, want := range map[string]string{
		"a</reins>b":           `a<\/reins>b`,
		"</REINS></Reins >":    `<\/REINS><\/Reins >`,
		"< /\nreins>":          "<\\ /\nreins>",
		"<</reins":             `<<\/reins`,
		"/reins <reins> a < b": "/reins <reins> a < b",
		"<div></div></rein":    "<div></div></rein",
	} {
		if got := text.Within("reins", s); got != want {
			t.Errorf("%q became %q, want %q", s, got, want)
		}
	}
}
