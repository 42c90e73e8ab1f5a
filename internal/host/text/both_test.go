package text

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestBothKeepsBothEnds(t *testing.T) {
	const each = 50
	random, both, all := rand.New(rand.NewPCG(3, 4)), Both{Each: each}, ""
	for i := range 200 {
		chunk := fmt.Sprintf("%*d", random.IntN(i+1), i)
		all += chunk
		if n, err := both.Write([]byte(chunk)); n != len(chunk) || err != nil {
			t.Fatal(n, err)
		}
		want := all
		if len(all) > 2*each {
			want = fmt.Sprintf("%s\n[%d bytes left out]\n%s", all[:each], len(all)-2*each, all[len(all)-each:])
		}
		if got := both.String(); got != want || both.Cut() != (want != all) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}
