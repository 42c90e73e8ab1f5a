package text

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEndsKeepsBothWithinTheLimit(t *testing.T) {
	long := "start" + strings.Repeat("é", 100) + "end"
	for n := 40; n <= len(long); n++ {
		if got := Ends(long, n); len(got) > n || !utf8.ValidString(got) || !strings.HasPrefix(got, "start") || !strings.HasSuffix(got, "end") {
			t.Fatalf("Ends(…, %d) = %q", n, got)
		}
	}
}
