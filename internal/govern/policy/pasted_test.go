package policy_test

import (
	"strings"
	"testing"

	"github.com/reins/reins/internal/govern/policy"
)

func TestPastedCharactersAreNamed(t *testing.T) {
	for file, want := range map[string]string{
		"version =\u00a01":                   "p:1: version: there is a no-break or wide space (U+00A0)",
		"version = 1\n[[command]]\nid = “a”": "p:3: id: there is a curly quote (“)",
		"version = 1\n[[rule]]\naction = 'deny'\ncommands = ['git\u00a0push']\n[[command]]\nid = 'a'\nrun = 'b'": "p:4: rule[1].commands: a command has a no-break",
	} {
		if _, err := policy.Parse("p", strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", file, err, want)
		}
	}
}
